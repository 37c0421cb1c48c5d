#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/artifact.h"
#include "model/check.h"
#include "model/series.h"

namespace tidemark {

// The conditions that prevent a complete evaluation of a build.
namespace errors {

struct UnreadFile {
  BadFile file;
  BuildId build{};  // The build that owns the file.
};
struct NoCleanRun {};
struct NoGatedMetric {};
struct NothingToCompare {};  // None of its series has a base value.
struct Missing {
  std::vector<SeriesId> series;
  BuildId build{};  // The attempt that lacks them.
};
struct OlderThanSnapshot {
  bool is_base_commit = false;
};
struct NotMeasured {
  std::vector<std::string> pages;  // The job's page patterns that match no run.
};

}  // namespace errors

using EvaluationError =
    std::variant<errors::UnreadFile, errors::NoCleanRun, errors::NoGatedMetric, errors::NothingToCompare,
                 errors::Missing, errors::OlderThanSnapshot, errors::NotMeasured>;

// Whether a series' control runs were used.
enum class ControlUse : std::uint8_t {
  none,
  used,
  other_tools,      // Refused: another version of the tool or the browser made them.
  candidate_sizes,  // Refused: they have the candidate's bytes, and not those stored for its base commit.
};

// The state of one series of a commit, over its attempts.
struct SeriesVerdict {
  SeriesId series{};
  BuildId build{};               // The attempt that has its checks; none if it was only excluded.
  std::optional<Status> status;  // The worst status of those checks.
  bool is_new = false;           // It has no base value and no waiver for that.
  bool is_suspect = false;       // At least one check is suspect.
  bool is_newly_broken = false;
  ControlUse control_use{};
  BuildId last_attempt_id{};  // The last evaluated attempt. It differs from `build` while an earlier failure stands.
  bool is_pooled = false;     // That attempt was pooled with an earlier one.
  bool has_values = false;    // In its history, after that attempt.
  BuildId listed_by{};        // The last attempt that has a measurement of it, even an excluded or ignored one.
  bool has_runs = false;      // That measurement is not excluded.
};

// The verdict on a commit after one of its attempts, or on a batch.
struct Verdict {
  Status status = Status::broken;  // The worst of its series; at best `broken` if there are `errors`.
  BuildId commit{};                // The commit's first attempt, or for a retried batch the first batch.
  BuildId
      attempt_group_id{};  // The first of the attempts that are evaluated together, and share the last one's verdict.
  int attempt_count = 0;   // In that group.
  std::vector<SeriesVerdict> series;  // By id.
  std::vector<EvaluationError> errors;
  std::string parent;                     // Its nearest ancestor, if the job named any.
  std::vector<std::string> pages;         // The page patterns of its attempts. Empty for all.
  std::vector<std::string> accept_files;  // The names of those that apply to it.

  void update_status() {
    status = errors.empty() ? Status::pass : Status::broken;
    for (const SeriesVerdict& one : series) status = std::min(status, one.status.value_or(Status::pass));
  }

  [[nodiscard]] const SeriesVerdict* find(SeriesId id) const {
    const auto found = std::ranges::lower_bound(series, id, {}, &SeriesVerdict::series);
    return found != series.end() && found->series == id ? &*found : nullptr;
  }
};

}  // namespace tidemark
