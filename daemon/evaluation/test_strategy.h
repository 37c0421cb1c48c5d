#pragma once

// The interface of the rules that `gate.rule` chooses between.

#include <cstddef>
#include <optional>

#include "evaluation/metric_history.h"
#include "settings/settings.h"

namespace tidemark {

// One metric of the pooled attempts under evaluation.
struct Candidate {
  Metric metric{};
  std::size_t metric_index = 0;
  const HistoryEntry& entry;  // Its `metrics[metric_index].p75` is set.
  const GateSettings& settings;
  double rejection_z = 0;        // The boundary of each of the build's checks.
  Band band;                     // Of the base's window.
  bool follows_failure = false;  // The series failed in the attempt before.

  [[nodiscard]] double get_p75() const { return entry.metrics[metric_index].p75; }
  [[nodiscard]] int count_attempts() const { return static_cast<int>(entry.run_counts.size()); }
  [[nodiscard]] bool is_last_attempt() const { return count_attempts() >= k_max_attempts; }
};

enum class TestDecision : std::uint8_t { unchanged, continue_sampling, inconclusive, regressed };

// The candidate against a reference. All amounts are costs on the usual machine.
struct TestResult {
  // For the hypothesis that the candidate is worse by over the threshold.
  TestDecision decision = TestDecision::unchanged;
  // Why something besides the commit may have caused such an effect.
  ReasonCode confounder = ReasonCode::none;

  double reference_level = 0;
  double threshold = 0;
  double effect = 0;
  double primary_effect = 0;  // By the best covariate, also where `effect` is by the benchmark alone.
  double standard_error = 0;
  // The evidence for a shift of any size in the direction of its sign, after every safeguard.
  double shift_z = 0;

  double machine_factor = 1;  // Turns the candidate's P75 into its cost on the usual machine.
  double build_stddev = 0;    // Of a build's P75.
  double run_stddev = 0;      // Within a job.

  bool is_work_increase = false;  // Only the benchmark shows the effect.
  std::optional<EffectEstimate> estimate;
};

struct TestOptions {
  double waived_cost = 0;       // The null hypothesis: the candidate is worse by no more than this.
  bool uses_controls = false;   // The reference is the candidate's control runs.
  bool uses_benchmark = false;  // Adjust by the benchmark alone.
};

class TestStrategy {
 public:
  virtual ~TestStrategy() = default;

  // `selection` must have a reference, unless the options name the control runs.
  [[nodiscard]] virtual TestResult test_shift(const Candidate& candidate, const Selection& selection,
                                              const TestOptions& options) const = 0;

  // Returns how many of the segment's latest samples may share a shift with the candidate; 0 if none do.
  // `result` is the candidate's test without them.
  [[nodiscard]] virtual std::size_t find_shifted_count(const Candidate& candidate, const MetricHistory& history,
                                                       const TestResult& result) const = 0;

  // Tests whether the P75 of the candidate and the selection's head is above `budget_cost`.
  [[nodiscard]] virtual TestDecision test_budget(const Candidate& candidate, const Selection& selection,
                                                 double budget_cost) const = 0;

  // Whether a branch's failure must be shown not to come from its base commits.
  [[nodiscard]] virtual bool checks_base_commits() const = 0;
};

// The default rule.
const TestStrategy& get_statistical_strategy();

// `gate.rule = "plain"`: the band alone.
const TestStrategy& get_band_strategy();

// For the values of a history file.
const TestStrategy& get_value_strategy(const GateSettings& settings);

inline const TestStrategy& get_strategy(const GateSettings& settings) {
  return settings.rule == Rule::plain ? get_band_strategy() : get_statistical_strategy();
}

}  // namespace tidemark
