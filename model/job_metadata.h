#pragma once

#include <map>
#include <string>
#include <vector>

namespace tidemark {

// What a job declares besides its label: its ancestors, the pages that it measures, and its accept files.
struct JobMetadata {
  std::vector<std::string> ancestors;               // Nearest first.
  std::vector<std::string> pages;                   // Patterns. Empty for all.
  std::map<std::string, std::string> accept_files;  // File content by file name.
  // For each ancestor that git could read, the names in `accept_files` that it lacks.
  std::map<std::string, std::vector<std::string>> absent_files_by_ancestor;
  bool never_base = false;  // Set for a pull request or a tag, whatever its branch name is.

  bool operator==(const JobMetadata&) const = default;
};

// Returns `base` with each of its ancestors, pages and accept files replaced if `overrides` has any.
JobMetadata override_job_metadata(JobMetadata base, const JobMetadata& overrides);

// Adds a later shard of the same build to the `merged` metadata of its earlier shards. The first ancestors and the last
// accept files apply. The pages add up, and a shard that names none may measure any.
JobMetadata merge_shard_metadata(const JobMetadata& merged, const JobMetadata& shard);

}  // namespace tidemark
