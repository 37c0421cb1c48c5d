#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "history/job_loader.h"
#include "util/files.h"

namespace tidemark {

// A temporary database with the base history of one project in a store. It starts from a snapshot, if the store has one
// that gives the same results as its job files.
class StoredHistory {
 public:
  // `settings` is the result of get_portable_settings().
  StoredHistory(FileStore& store, std::string project, std::string settings);
  ~StoredHistory();

  // Lists the store, and loads the base attempts that are new.
  void fetch();

  // Makes the next fetch() start from the job files alone.
  void disable_snapshots();

  // Loads an attempt that is not, or not yet, among the store's base attempts. Call fetch() first.
  void add_job_file(const StoreEntry& entry, std::string content);

  // Returns the build of the last valid file that was passed to add_job_file().
  [[nodiscard]] Build get_added_build() const;

  [[nodiscard]] Materializer& get_materializer() const;
  [[nodiscard]] const std::vector<StoreEntry>& get_entries() const { return entries_; }

  // Returns the update that replaces old snapshots and removes expired branch attempts. It may be empty. Every added
  // file must be a base attempt that is in the store.
  [[nodiscard]] StoreUpdate create_maintenance_update() const;

 private:
  struct Session;

  [[nodiscard]] std::unique_ptr<Session> open_snapshot(const StoreEntry& snapshot);
  void load_new_files();
  void advance();
  [[nodiscard]] bool is_exact() const;

  FileStore& store_;
  std::string project_, settings_, settings_key_;
  std::vector<StoreEntry> entries_;
  std::set<std::string> rejected_names_;  // Of damaged job files, and of snapshots that have been tried.
  bool uses_snapshots_ = true;
  std::vector<std::pair<StoreEntry, std::string>> added_files_;
  std::unique_ptr<Session> session_;
};

}  // namespace tidemark
