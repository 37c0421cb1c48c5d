#pragma once

// What the checks of base builds and of branch builds share.

#include <optional>
#include <vector>

#include "evaluation/test_strategy.h"
#include "model/check.h"

namespace tidemark {

// What people have allowed one metric of one build.
struct MetricWaivers {
  double step = 0, command_step = 0;    // Costs on top of the base's level, from accept files and from a command.
  std::optional<double> max_cost;       // The value that was shown of a confounded check.
  std::optional<double> accepted_cost;  // The value that `tidemark accept` was shown of this base build.
  bool resets_creep = false;            // That accept is from format 1 or 2, where it covered all creep.
  bool is_adopted = false;              // Nobody made it: format 1 had adopted the level.
  std::vector<Time> accepted_commits;   // The position times of the commits whose regressions are accepted.
  std::optional<Time> accepted_before;

  // Returns how much worse than `reference_level` the build may be.
  [[nodiscard]] double compute_waived_cost(double reference_level) const {
    return std::max({step, command_step, max_cost.value_or(reference_level) - reference_level});
  }
};

// All that the evaluation of one metric reads.
struct MetricInput {
  const Build& build;
  const TestStrategy& strategy;
  Candidate candidate;
  Ancestors ancestors;
  MetricWaivers waivers;
  bool is_gated = false;
  bool has_controls = false;         // The candidate's control runs were not refused.
  bool is_base_measured = true;      // The first of `ancestors` is the build's base commit.
  bool is_lighter = false;           // First-party bytes fell by over their threshold.
  bool is_lighter_accepted = false;  // A person said that the page is much lighter, and not empty.
};

// `result` is the test without a waiver. Returns the test of what exceeds the waivers, against the same reference.
TestResult test_beyond_waivers(const MetricInput& input, const Selection& selection, const TestResult& result,
                               TestOptions options);

// Clears a result that only the base commit's own small steps put over the threshold.
void discount_base_steps(const MetricInput& input, const MetricHistory& history, TestResult& result);

// Returns the check of a candidate that is no worse than its reference.
Check create_passing_check(const MetricInput& input, const MetricHistory& history, const TestResult& result);

// Returns the check of a candidate whose series is new. If the series has had more broken builds than an evaluation
// reads, its last level is all that is known, and a candidate that is worse than that cannot be decided.
Check check_without_reference(const MetricInput& input, const MetricState& base_state);

// Gives `check` the status and reason of `result`, unless that is `unchanged`.
void apply_decision(const TestResult& result, Check& check);

// Adds the commits of the open regressions to `check`.
void name_open_regressions(const MetricState& state, Check& check);

double sum_open_sizes(const MetricState& state);

}  // namespace tidemark
