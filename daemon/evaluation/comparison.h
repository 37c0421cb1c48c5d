#pragma once

// Turns the runs of a candidate and a selection into the observations of stats/, and the results back into costs.

#include <algorithm>
#include <optional>
#include <vector>

#include "evaluation/test_strategy.h"
#include "stats/shift_test.h"

namespace tidemark {

// A comparison adjusted by one source of slowdown, or by none. Amounts are costs on the usual machine.
struct AdjustedEstimate {
  double effect = 0;       // The shift of the P75 or of most runs, whichever is farther in the direction of the test.
  double upper_bound = 0;  // Of the shift of most runs.
  double standard_error = 0, build_stddev = 0, run_stddev = 0;
  double level = 0;  // Of the reference, with the offset of the logarithm.
  double scale = 0;  // Of the logarithm.
  double machine_factor = 1, slowdown_factor = 1;
  stats::ShiftTest test;
};

class Comparison {
 public:
  Comparison(const Candidate& candidate, const Selection& selection, const TestOptions& options);

  [[nodiscard]] bool has_reference() const { return design_.reference_job_count > 0; }
  [[nodiscard]] std::size_t count_candidate_jobs() const { return design_.candidate_job_count; }

  // The best source of slowdown that all runs have. None for a metric that a machine's speed does not affect.
  [[nodiscard]] std::optional<SlowdownSource> get_source() const { return source_; }
  [[nodiscard]] bool has_benchmark() const;

  // Needs a reference.
  AdjustedEstimate estimate_effect(std::optional<SlowdownSource> source);

  // Tests the scores of the last estimate, combined with those of `log_work`, which maps a run's times to a response.
  template <class LogWork>
  stats::ShiftTest test_with_work(const LogWork& log_work) {
    std::vector<double> responses(times_.size());
    std::ranges::transform(times_, responses.begin(), log_work);
    return test_with_auxiliary(responses);
  }

  stats::LimitTest test_limit(double limit_cost);

 private:
  void add_jobs(const RunSet& runs, int segment, std::size_t max_job_size, double waived_cost);
  void fit_model(std::optional<SlowdownSource> source);
  stats::ShiftTest test_with_auxiliary(std::span<const double> responses);

  Metric metric_;
  std::size_t metric_index_;
  double log_offset_;
  double reference_level_ = 0;
  double slowdown_factor_ = 1;  // Of the candidate, by the last model.
  std::size_t own_run_count_ = 0;
  stats::Design design_;
  std::vector<double> responses_;
  std::vector<RunTimes> times_;
  SlowdownEstimator usual_machine_;
  std::optional<SlowdownSource> source_;
  std::optional<stats::Covariate> covariate_;
  stats::NoiseModel model_;
};

}  // namespace tidemark
