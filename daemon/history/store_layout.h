#pragma once

// The names of a store's files:
//   <project>/base/2027-01/20270102T084117.123-<commit>-<hash>.tidemark.json.gz   an attempt of the base branch
//   <project>/branch/2027-01/...                                                  an attempt of another branch
//   <project>/.snapshots/20270102T084117.123-<hash of the settings>.gz            a cache of the base attempts

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/file_store.h"
#include "parsers/job_file.h"

namespace tidemark {

struct StoreEntry {
  enum class Kind : std::uint8_t { base_job, branch_job, snapshot };

  std::string name;
  Kind kind{};
  std::string time;  // As in the name, so that it sorts.
  std::string key;   // The first 12 digits of the commit, "batch", or a snapshot's hash of the settings.
};

// Returns the files of `project`, oldest first. Files with other names are ignored.
std::vector<StoreEntry> list_store_entries(FileStore& store, std::string_view project);

std::string format_entry_time(Time time);

// Returns the StoreEntry::key of the job files of `sha`.
std::string get_commit_key(const std::optional<std::string>& sha);

// `job_file` must have a manifest and a run with a time. The name depends only on its content.
std::string create_job_file_name(const JobFile& job_file, bool is_base);
std::string create_snapshot_name(std::string_view project, std::string_view settings_key, Time time);

}  // namespace tidemark
