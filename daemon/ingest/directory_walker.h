#pragma once

#include <sys/stat.h>

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ingest/recorder.h"

namespace tidemark {

enum class ScanMode {
  quick,  // Lists only changed directories, and so misses a file that was rewritten in place.
  full,
};

// One action of a scan. Paths are relative to the root, and escaped as in the database.
struct ScanStep {
  enum class Kind : std::uint8_t {
    check_file,
    list_directory,
    read_file,
    record_error,
    remove_file,
    remove_directory,
    save_directory_hash
  };

  Kind kind{};
  std::string directory, name;
  std::int64_t stat_hash = 0;
  std::int64_t byte_count = 0;
  std::optional<ArtifactError> error;
};

// Compares a directory tree with the database incrementally. The order in each directory is build.json, files by age,
// subdirectories by age, and `done`.
class DirectoryWalker {
 public:
  DirectoryWalker(Materializer& materializer, const Root& root, ScanMode scan_mode);

  // Called just before a directory is listed, so that an inotify watch added then misses no file.
  std::function<void(const std::string& directory, Time changed)> on_before_listing;

  // If set, files for which it returns false are skipped. It is called with an empty `name` for a directory.
  std::function<bool(const std::string& directory, std::string_view name)> filter;

  void add_directory(const std::string& directory);
  void add_file(const std::string& path);

  [[nodiscard]] ScanMode get_scan_mode() const { return scan_mode_; }
  [[nodiscard]] bool is_finished() const { return stack_.empty() && targets_.empty(); }

  // If many steps of the current directory remain, moves the targets queued after it to `other`. Returns true if there
  // were any.
  bool transfer_queued_targets(DirectoryWalker& other);

  // Adds the directories that still have to be listed or have unread files.
  void add_unfinished_directories(std::set<std::string>& directories) const;

  // Call it after another job may have stored the files that this walker has queued.
  void recheck_queued_files();

  // Returns the next step for the caller, or std::nullopt if this call only listed or checked something.
  std::optional<ScanStep> next();

  [[nodiscard]] std::string get_disk_path(std::string_view directory, std::string_view name) const;

 private:
  struct Entry;

  void add_manifests_above(std::string_view directory);
  void check_file(const ScanStep& target);
  void list_directory(const std::string& directory);
  // Returns 0 or an errno.
  int read_entries(const std::string& path, std::vector<Entry>& entries) const;
  void compare_listing(const storage::Directory& known, const std::vector<Entry>& entries,
                       const std::string& directory);
  [[nodiscard]] std::optional<ScanStep> create_step(const std::string& directory, const Entry& entry,
                                                    const storage::KnownFile* known) const;
  [[nodiscard]] bool is_own_file(const struct stat& status) const;

  Materializer& materializer_;
  const Root& root_;
  ScanMode scan_mode_;
  std::vector<std::pair<dev_t, ino_t>> own_files_;
  std::deque<ScanStep> targets_;
  std::set<std::string> manifests_added_;
  std::vector<ScanStep> stack_;
};

}  // namespace tidemark
