#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/build.h"
#include "model/commit.h"
#include "model/metric.h"
#include "model/series.h"

namespace tidemark {

enum class DecisionKind : std::uint8_t {
  exclude,
  accept,
  adopt,  // Created by a migration, for the levels that the database had.
};

constexpr auto get_names(DecisionKind /*unused*/) {
  return std::to_array<std::string_view>({"exclude", "accept", "adopt"});
}

// schema/facts.sql explains the fields.
struct Decision {
  std::int64_t id = 0;
  DecisionKind kind{};
  std::string sha;
  RunNumber run = 0;
  std::optional<Time> before;
  std::string build, project, branch, page;
  std::optional<Metric> metric;
  std::string reason, user;
  Time time;
};

// Returns false for a decision that identifies its build by a run.
inline bool matches_commit(const Decision& decision, const Build& build) {
  return build.sha && is_same_commit(decision.sha, *build.sha) &&
         (decision.project.empty() || decision.project == build.project) &&
         (decision.branch.empty() || decision.branch == build.branch);
}

enum class WaiverKind : std::uint8_t {
  level,
  redirect,
  empty_page,
  failed_runs,
  lost_metric,
  new_series,
  gone_series,
  // Only accept files have these: an increase over the base commit, an absolute limit, and an open regression.
  step,
  max_value,
  regression,
};

constexpr auto get_names(WaiverKind /*unused*/) {
  return std::to_array<std::string_view>({"level", "redirect", "empty_page", "failed_runs", "lost_metric", "new_series",
                                          "gone_series", "step", "max_value", "regression"});
}

// One item that a person accepted, by command or in an accept file.
struct Waiver {
  WaiverKind kind{};
  SeriesId series{};
  std::optional<Metric> metric;  // Set for a level or a lost metric.
  double value = 0;              // The accepted level, which applies on the base branch.
  double size = 0;               // Its increase over the base commit, which applies on a branch.
  std::string target;            // The target of a redirect.
  bool is_adopted = false;
  bool is_absolute = false;   // The check was confounded, so `value` holds on a branch too.
  bool resets_creep = false;  // It is from format 1 or 2, where an accept covered all creep before it.
  Time commit_time;           // Of a regression: the position time of a commit in its range.

  bool operator==(const Waiver&) const = default;
};

}  // namespace tidemark
