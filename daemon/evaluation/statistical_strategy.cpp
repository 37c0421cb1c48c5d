// The default rule. docs/statistics.md describes it.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "evaluation/band.h"
#include "evaluation/comparison.h"
#include "evaluation/page_weight.h"
#include "evaluation/priors.h"
#include "evaluation/test_strategy.h"
#include "stats/best_split.h"
#include "stats/boundaries.h"
#include "stats/descriptive.h"
#include "stats/exceedance_test.h"

namespace tidemark {
namespace {

// Returns a result without a model if the reference's P75 values are so steady, and the candidate's is so near them,
// that the test could find neither a shift nor too wide an interval. Most checks end here.
std::optional<TestResult> screen_unchanged(const Candidate& candidate, std::span<const Sample> reference) {
  constexpr double k_max_benchmark_speedup = 0.1;
  if (reference.size() < k_min_window_size) return std::nullopt;
  thread_local std::vector<double> values;
  values.clear();
  float min_slowdown = std::numeric_limits<float>::max();
  for (const Sample& sample : reference) {
    values.push_back(sample.record->p75);
    min_slowdown = std::min(min_slowdown, sample.entry->benchmark_slowdown);
  }
  // A machine that is faster than all of these could hide a regression.
  if (is_cpu_sensitive(candidate.metric) && candidate.entry.benchmark_slowdown < min_slowdown - k_max_benchmark_speedup)
    return std::nullopt;
  const RunTimes& first_run = candidate.entry.runs.times.front();
  const double level = stats::compute_mean(values);
  const double stddev = std::sqrt(stats::compute_sum_of_squares(values) / static_cast<double>(values.size() - 1));
  const double threshold =
      compute_threshold(candidate.metric, convert_to_cost(candidate.metric, level), candidate.settings);
  const double effect = candidate.get_p75() - level;
  const double max_deviation = std::min(candidate.rejection_z * stddev, threshold) + k_cost_resolution * level;
  // Only a covariate can reveal a step within wide scatter. Without one, the bound is then under the margin too.
  const bool has_covariate = is_cpu_sensitive(candidate.metric) && (first_run.has_work() || first_run.has_benchmark());
  const bool is_wide = stats::k_confidence_z * stddev > threshold;
  if (std::abs(effect) > max_deviation || (is_wide && has_covariate)) return std::nullopt;
  return TestResult{.reference_level = level,
                    .threshold = threshold,
                    .effect = effect,
                    .primary_effect = effect,
                    .standard_error = stddev,
                    .build_stddev = stddev,
                    .run_stddev = stddev};
}

// Script and layout time are far steadier than the blocking time that they cause.
void add_work_evidence(Comparison& comparison, stats::ShiftTest& test) {
  for (const std::size_t group : {0, 1}) {
    static_assert(k_slowdown_groups[0] == Work::script && k_slowdown_groups[1] == Work::layout);
    const auto joint = comparison.test_with_work([&](const RunTimes& run) { return run.get_log_time(group); });
    test.z_score = std::max(test.z_score, joint.z_score);
    test.robust_z_score = std::max(test.robust_z_score, joint.robust_z_score);
    test.in_range_z_score = std::max(test.in_range_z_score, joint.in_range_z_score);
  }
}

void copy_estimate(const AdjustedEstimate& estimate, TestResult& result) {
  result.effect = estimate.effect;
  result.standard_error = estimate.standard_error;
  result.shift_z = estimate.test.in_range_z_score;
  result.estimate = {
      .effect = estimate.effect, .z_score = estimate.test.z_score, .slowdown_factor = estimate.slowdown_factor};
}

// One test of a candidate, from the estimates to the decision.
class ShiftEvaluation {
 public:
  ShiftEvaluation(const Candidate& candidate, const Selection& selection, const TestOptions& options)
      : candidate_(candidate), selection_(selection), options_(options), comparison_(candidate, selection, options) {}

  TestResult run() {
    if (!comparison_.has_reference()) return {};
    const bool uses_work = comparison_.get_source() == SlowdownSource::work;
    const bool has_both_sources = uses_work && comparison_.has_benchmark();
    const bool is_switched = has_both_sources && options_.uses_benchmark;
    primary_ = comparison_.estimate_effect(is_switched ? SlowdownSource::benchmark : comparison_.get_source());
    result_.reference_level = options_.uses_controls ? candidate_.get_p75() * primary_.machine_factor - primary_.effect
                                                     : compute_level(selection_.get_reference());
    result_.threshold = compute_threshold(
        candidate_.metric, convert_to_cost(candidate_.metric, result_.reference_level + options_.waived_cost),
        candidate_.settings);
    result_.threshold += k_cost_resolution * primary_.level;
    result_.machine_factor = primary_.machine_factor;
    result_.build_stddev = primary_.build_stddev;
    result_.run_stddev = primary_.run_stddev;

    // Work that a waiver covers is no evidence of a step beyond it.
    const bool follows_work =
        uses_work && !is_switched && is_blocking_time(candidate_.metric) && options_.waived_cost == 0;
    if (follows_work && primary_.effect > result_.threshold && primary_.test.z_score > k_agreement_z)
      add_work_evidence(comparison_, primary_.test);
    if (options_.uses_controls) adapt_to_controls(primary_.test);
    if (has_both_sources && !is_switched) compare_by_benchmark(follows_work);
    copy_estimate(primary_, result_);
    result_.primary_effect = primary_.effect;
    apply_named_growth();
    apply_decision_request();
    return result_;
  }

 private:
  // Control runs share the candidate's machine, so no covariate is out of range. They may be the only other runs, so
  // the exceedance test need only agree at the significance level of the build, and not at that of one check.
  void adapt_to_controls(stats::ShiftTest& test) const {
    if (test.exceedance_z_score > stats::compute_exceedance_boundary(candidate_.settings.k))
      test.robust_z_score = test.z_score;
    test.in_range_z_score = test.robust_z_score;
  }

  // The work groups change with the commit, so the benchmark is a second covariate. It must agree on the direction of
  // a shift, and it alone can show that the page does more work of every kind.
  void compare_by_benchmark(bool follows_work) {
    stats::ShiftTest& test = primary_.test;
    if (!follows_work && std::abs(test.z_score) < stats::k_confidence_z) return;
    AdjustedEstimate secondary = comparison_.estimate_effect(SlowdownSource::benchmark);
    const double own_z = secondary.test.z_score;
    if (follows_work && secondary.effect > result_.threshold) {
      secondary.test = comparison_.test_with_work(&RunTimes::compute_mean_log_work);
      if (options_.uses_controls) secondary.test.in_range_z_score = secondary.test.robust_z_score;
      work_increase_ = secondary;
    }
    const double best_z = test.z_score > 0 ? std::max(own_z, secondary.test.z_score) : -own_z;
    is_contradicted_ = best_z < k_agreement_z;
    if (is_contradicted_) test.robust_z_score = test.in_range_z_score = 0;
  }

  // The size of a named first-party file is not noise.
  void apply_named_growth() {
    if (!is_size(candidate_.metric) || options_.uses_controls || !selection_.head.empty()) return;
    const double growth =
        compute_named_growth(selection_.get_reference().front().entry->weight, candidate_.entry.weight) -
        options_.waived_cost;
    const bool explains_effect = growth * result_.effect > 0 && std::abs(growth) >= k_min_named_growth &&
                                 (std::abs(growth) > result_.threshold ||
                                  std::abs(result_.effect) < std::min(2 * std::abs(growth), result_.threshold));
    if (!explains_effect) return;
    result_.shift_z = std::copysign(std::numeric_limits<double>::infinity(), growth);
    result_.standard_error = std::min(result_.standard_error, std::abs(result_.effect - growth));
  }

  [[nodiscard]] double get_work_z() const { return work_increase_ ? work_increase_->test.z_score : 0; }

  // The half-width of the band on the usual machine, as a share of the level.
  [[nodiscard]] double compute_relative_half_width() const {
    return candidate_.settings.k * primary_.build_stddev / primary_.level;
  }

  // The confidence bound and the band are both intervals of the logarithm.
  [[nodiscard]] bool is_bound_under_margin() const {
    return primary_.upper_bound <
           std::max(k_margin_threshold_count * result_.threshold,
                    primary_.level * std::expm1(k_margin_half_width_count * compute_relative_half_width()));
  }

  // Whether a minority of slow runs puts the P75 over the margin.
  [[nodiscard]] bool has_slow_minority() const {
    return primary_.test.exceedance_z_score > k_minority_z &&
           result_.effect > std::max(k_margin_threshold_count * result_.threshold,
                                     k_margin_half_width_count * compute_relative_half_width() * primary_.level);
  }

  // Whether the P75 of a failed series is still over `threshold_count` thresholds. A good attempt after a failed one
  // inflates the variance, which is no evidence against the failure.
  [[nodiscard]] bool has_standing_failure(double threshold_count) const {
    return candidate_.follows_failure && result_.effect > threshold_count * result_.threshold &&
           primary_.test.exceedance_z_score > k_minority_z;
  }

  // Before the last attempt: whether there is enough evidence of a regression to be worth another.
  [[nodiscard]] bool needs_another_attempt() const {
    const bool is_effect_likely =
        result_.effect > result_.threshold && primary_.test.z_score > std::min(k_futility_z, candidate_.rejection_z);
    return is_effect_likely || has_standing_failure(1) || has_slow_minority() ||
           get_work_z() > k_work_futility_z + k_work_futility_rise * (candidate_.count_attempts() - 1);
  }

  // At the last attempt: whether there is too much evidence of a regression to pass.
  [[nodiscard]] bool remains_inconclusive() const {
    const bool is_effect_significant =
        result_.effect > result_.threshold && primary_.test.z_score > candidate_.rejection_z && !is_contradicted_;
    return is_effect_significant || get_work_z() > k_work_inconclusive_share * candidate_.rejection_z;
  }

  void apply_decision_request() {
    const double rejection_z = candidate_.rejection_z;
    const bool is_last =
        std::max<std::size_t>(comparison_.count_candidate_jobs(), candidate_.count_attempts()) >= k_max_attempts;
    const bool is_large = result_.effect > result_.threshold;
    const double work_z = get_work_z();
    if ((is_large && result_.shift_z > rejection_z) || has_standing_failure(k_margin_threshold_count)) {
      result_.decision = TestDecision::regressed;
    } else if (is_last && work_increase_ && work_increase_->test.in_range_z_score > rejection_z) {
      // A burst on the machine looks the same from inside one job, so this needs every attempt.
      copy_estimate(*work_increase_, result_);
      result_.is_work_increase = true;
      result_.decision = TestDecision::regressed;
    } else if (!is_bound_under_margin() || (is_last ? remains_inconclusive() : needs_another_attempt())) {
      result_.decision = is_last ? TestDecision::inconclusive : TestDecision::continue_sampling;
      if (!is_large && work_z > k_work_futility_z) {
        result_.effect = work_increase_->effect;
        result_.estimate = {result_.effect, work_z, work_increase_->slowdown_factor};
      }
      const bool is_out_of_range = is_last && primary_.test.in_range_z_score == 0;
      if (is_large && primary_.test.robust_z_score > (is_out_of_range ? stats::k_confidence_z : rejection_z))
        result_.confounder = ReasonCode::machine_too_slow;
    }
    if (result_.decision != TestDecision::unchanged && result_.effect > result_.threshold && has_new_tools())
      result_.confounder = ReasonCode::new_tools;
  }

  [[nodiscard]] bool has_new_tools() const {
    const auto tools = selection_.head.empty() ? candidate_.entry.tools : selection_.head.back().entry->tools;
    return !options_.uses_controls && !is_size(candidate_.metric) &&
           std::ranges::none_of(selection_.get_reference(),
                                [&](const Sample& sample) { return sample.entry->tools == tools; });
  }

  const Candidate& candidate_;
  const Selection& selection_;
  const TestOptions& options_;
  Comparison comparison_;
  AdjustedEstimate primary_;
  std::optional<AdjustedEstimate> work_increase_;
  bool is_contradicted_ = false;
  TestResult result_;
};

class StatisticalStrategy final : public TestStrategy {
 public:
  [[nodiscard]] TestResult test_shift(const Candidate& candidate, const Selection& selection,
                                      const TestOptions& options) const override {
    if (selection.head.empty() && options.waived_cost == 0 && !options.uses_controls && !options.uses_benchmark) {
      if (const auto result = screen_unchanged(candidate, selection.get_reference())) return *result;
    }
    return ShiftEvaluation(candidate, selection, options).run();
  }

  [[nodiscard]] std::size_t find_shifted_count(const Candidate& candidate, const MetricHistory& history,
                                               const TestResult& result) const override {
    const auto segment = history.get_segment();
    if (segment.size() < 2) return 0;
    thread_local std::vector<double> levels;
    levels.assign(1, candidate.get_p75() * result.machine_factor);
    for (const Sample& sample : segment) levels.push_back(sample.record->get_level());
    // Of an exactly constant series, any difference is worth a test.
    const double stddev = std::max(result.build_stddev, result.reference_level * std::numeric_limits<float>::epsilon() +
                                                            std::numeric_limits<float>::min());
    const double k = candidate.settings.k;
    const double clip = std::max(k * stddev, std::abs(levels.front() - result.reference_level));
    const auto split = stats::find_best_split(levels, result.reference_level, clip, stddev);
    return std::abs(split.z_score) > candidate.rejection_z || !history.get_pending().empty() ? split.head_size - 1 : 0;
  }

  [[nodiscard]] TestDecision test_budget(const Candidate& candidate, const Selection& selection,
                                         double budget_cost) const override {
    if (candidate.get_p75() <= budget_cost) return TestDecision::unchanged;
    Comparison comparison(candidate, selection, {});
    const auto test = comparison.test_limit(budget_cost);
    // No second mode explains the size of a named file.
    const bool is_named = candidate.metric == Metric::bytes && sum_named_bytes(candidate.entry.weight) > budget_cost;
    if (is_named || (test.z_score > candidate.rejection_z && test.binomial_z_score > candidate.settings.k))
      return TestDecision::regressed;
    if (test.z_score <= stats::k_confidence_z) return TestDecision::unchanged;
    if (comparison.count_candidate_jobs() < k_max_attempts) return TestDecision::continue_sampling;
    return test.binomial_z_score > candidate.settings.k ? TestDecision::regressed : TestDecision::unchanged;
  }

  [[nodiscard]] bool checks_base_commits() const override { return true; }
};

}  // namespace

const TestStrategy& get_statistical_strategy() {
  static const StatisticalStrategy k_strategy;
  return k_strategy;
}

}  // namespace tidemark
