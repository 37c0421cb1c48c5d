#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "model/build.h"
#include "model/metric.h"

namespace tidemark {

// Worst first.
enum class Status : std::uint8_t { fail, broken, suspect, inherited, improvement, warming, pass };

constexpr auto get_names(Status /*unused*/) {
  return std::to_array<std::string_view>({"fail", "broken", "suspect", "inherited", "improvement", "warming", "pass"});
}

// The cause of a check's status.
enum class ReasonCode : std::uint8_t {
  none,
  // The whole series has no valid value.
  runs_failed,
  too_few_runs,
  timed_out,
  redirected,
  may_be_empty,
  // One metric.
  metric_lost,
  // Confounders: the commit may not be the cause.
  unmeasured_base,
  base_unsettled,
  machine_too_slow,
  new_tools,
  no_reference,
  // Others.
  inconclusive,
  cleared_by_controls,
  may_be_fixed,
  noise,
  regression,
  creep,
  accepted,
  adopted,
  gives_back_gain,
};

constexpr bool invalidates_series(ReasonCode reason_code) {
  return reason_code >= ReasonCode::runs_failed && reason_code <= ReasonCode::may_be_empty;
}

constexpr bool is_confounder(ReasonCode reason_code) {
  return reason_code >= ReasonCode::unmeasured_base && reason_code <= ReasonCode::no_reference;
}

enum class Direction : std::uint8_t { inside, worse, better };

constexpr auto get_names(Direction /*unused*/) {
  return std::to_array<std::string_view>({"inside", "worse", "better"});
}

struct Band {
  double median = 0;
  double mad = 0;         // Scaled to estimate a standard deviation.
  double half_width = 0;  // Half the band's width.

  [[nodiscard]] double get_lower() const { return median - half_width; }
  [[nodiscard]] double get_upper() const { return median + half_width; }

  // Returns how much worse than the median `value` is; negative if it is better.
  [[nodiscard]] double compute_excess(Metric metric, double value) const {
    return get_cost_sign(metric) * (value - median);
  }

  [[nodiscard]] Direction classify(Metric metric, double value) const {
    // The edges belong to the band, and 0.12 - 0.10 is not quite 0.02 in binary.
    const double rounding = 1e-12 * (std::abs(median) + half_width);
    if (std::abs(value - median) <= half_width + rounding) return Direction::inside;
    return compute_excess(metric, value) > 0 ? Direction::worse : Direction::better;
  }
};

// An upward shift on the base branch, and the builds between which it occurred.
struct CulpritRange {
  BuildId first_build{}, last_good_build{};
  double size = 0;  // Worse is positive.
};

// The latest builds of a reference, newest first. A change is diagnosed against them.
using ReferenceBuildIds = std::array<BuildId, 5>;

// How a build's runs differ from its reference's, adjusted for the speed of the machine.
struct EffectEstimate {
  double effect = 0;  // In the metric's unit. Worse is positive.
  double z_score = 0;
  double slowdown_factor = 1;  // Relative to the usual machine.
};

// How much a failed step may also have added to another metric, which the runs have not shown yet.
struct SideEffect {
  Metric metric{};
  double size_bound = 0;
};

struct Check {
  Metric metric{};
  Status status = Status::pass;
  ReasonCode reason_code = ReasonCode::none;
  std::optional<double> value;             // The P75 of the pooled attempts.
  std::optional<Band> band;                // Of the accepted level.
  std::optional<EffectEstimate> estimate;  // Unset if the P75 values alone were enough to pass.
  double size = 0;                         // How much worse it is than its base commit,
  double size_bound = 0;                   // and the upper confidence bound of that.
  std::optional<double> exceeded_budget;
  int attempt_count = 1;
  bool uses_controls = false;
  std::vector<CulpritRange> culprits;  // The open regressions that the value includes, or the unsettled base builds.
  std::vector<CulpritRange> contributors;  // The largest steps of a creep.
  std::vector<SideEffect> side_effects;
  ReferenceBuildIds reference_builds{};
  double allowed = 0;  // The increase over its base commit that accept files allow.
};

}  // namespace tidemark
