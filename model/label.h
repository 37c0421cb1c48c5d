#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/job_metadata.h"
#include "util/time.h"

namespace tidemark {

constexpr std::string_view k_default_project = "default";

// Labels from the command line. An empty field was not given.
struct LabelOverrides {
  std::string sha, branch, project, id;
  bool ignore_path = false;  // Set outside the drop directory, where paths carry no labels.

  bool operator==(const LabelOverrides&) const = default;
};

// The content of a build.json. Omitted fields are empty.
struct Manifest {
  std::optional<std::string> sha;  // An empty string is a malformed SHA, not a missing one.
  std::string branch, project, id, url, release, runner;
  std::optional<Time> time;
  bool readable = true;  // If false, the runs below it are deferred.
  JobMetadata metadata;

  bool operator==(const Manifest&) const = default;
};

// The sequence that a build belongs to. The base branches have two separate ones, because a scheduled lab measures what
// is deployed, not what was merged.
enum class History : std::uint8_t { commits, scheduled, branch };

constexpr auto get_names(History /*unused*/) {
  return std::to_array<std::string_view>({"commits", "scheduled", "branch"});
}

// Which build a run belongs to.
struct Label {
  std::string project, branch;
  std::optional<std::string> sha;  // None for a scheduled batch. It may be malformed.
  std::string id;
  std::string batch_directory;  // Distinguishes batches that have neither SHA nor id.
  History history = History::branch;
  bool branch_is_directory = false;  // No source named a branch, so `branch` is the directory's path.
};

// One history of one project.
struct HistoryId {
  std::string project;
  History kind{};
  std::string branch;  // Empty for the base branches, which share their histories.

  // Takes a Label or a Build.
  static HistoryId create(const auto& labeled) {
    return {labeled.project, labeled.history, labeled.history == History::branch ? labeled.branch : ""};
  }

  // Returns this history if it is a base history, and otherwise the project's commits.
  [[nodiscard]] HistoryId get_base_history() const {
    return {project, kind == History::branch ? History::commits : kind};
  }

  auto operator<=>(const HistoryId&) const = default;
};

}  // namespace tidemark
