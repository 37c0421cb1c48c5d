#include "evaluation/metric_check.h"

#include <algorithm>
#include <cmath>

#include "evaluation/band.h"
#include "stats/boundaries.h"

namespace tidemark {

TestResult test_beyond_waivers(const MetricInput& input, const Selection& selection, const TestResult& result,
                               TestOptions options) {
  options.waived_cost = input.waivers.compute_waived_cost(result.reference_level);
  if (options.waived_cost == 0 || result.decision == TestDecision::unchanged) return result;
  return input.strategy.test_shift(input.candidate, selection, options);
}

// The reference lags behind steps that were too small to start a segment. The base commit's own runs do not.
void discount_base_steps(const MetricInput& input, const MetricHistory& history, TestResult& result) {
  if (result.decision == TestDecision::unchanged || result.effect <= result.threshold || result.is_work_increase ||
      input.has_controls || !input.strategy.checks_base_commits() || !history.get_pending().empty())
    return;
  const Sample& base = history.get_samples().front();
  const double difference = input.candidate.get_p75() * result.machine_factor - base.record->get_level();
  const double standard_error =
      result.run_stddev * std::sqrt(1.0 / static_cast<double>(base.entry->runs.size()) +
                                    1.0 / static_cast<double>(input.candidate.entry.runs.size()));
  const bool is_explained = base.record->get_level() - result.reference_level >= result.effect - result.threshold;
  if (!is_explained || difference + stats::k_confidence_z * standard_error > result.threshold) return;
  result.decision = TestDecision::unchanged;
  result.confounder = ReasonCode::none;
  result.effect = std::clamp(difference, 0.0, result.threshold);
}

Check create_passing_check(const MetricInput& input, const MetricHistory& history, const TestResult& result) {
  const Candidate& candidate = input.candidate;
  const Metric metric = candidate.metric;
  const auto samples = history.get_samples();
  const bool is_improved =
      result.effect < -result.threshold &&
      (result.shift_z < -candidate.rejection_z || (input.is_lighter && result.shift_z < -candidate.settings.k));
  const bool is_warming =
      !input.has_controls && (samples.empty() || samples.front().record->state.build_count < k_min_window_size);
  Check check{.metric = metric,
              .status = is_warming ? Status::warming : Status::pass,
              .value = convert_to_cost(metric, candidate.get_p75()),
              .band = candidate.band,
              .estimate = result.estimate,
              .size = result.effect,
              .size_bound = result.effect + stats::k_confidence_z * result.standard_error,
              .attempt_count = candidate.count_attempts(),
              .uses_controls = input.has_controls};
  if (is_improved) {
    check.status = Status::improvement;
  } else if (!is_warming && candidate.band.classify(metric, *check.value) == Direction::worse) {
    check.reason_code = input.has_controls && !samples.empty() ? ReasonCode::cleared_by_controls : ReasonCode::noise;
  } else if (const auto pending = history.get_pending();
             !pending.empty() && pending.front().record->get_level() < result.reference_level - result.threshold &&
             result.effect > -result.threshold && pending.front().entry->status <= Status::improvement) {
    check.reason_code = ReasonCode::gives_back_gain;
  }
  return check;
}

Check check_without_reference(const MetricInput& input, const MetricState& base_state) {
  const Candidate& candidate = input.candidate;
  const Metric metric = candidate.metric;
  Check check{.metric = metric,
              .status = Status::warming,
              .value = convert_to_cost(metric, candidate.get_p75()),
              .attempt_count = candidate.count_attempts()};
  const double level = base_state.last_level;
  const Band band =
      create_band(metric, convert_to_cost(metric, level), base_state.earlier_band.mad, candidate.settings);
  const double excess = candidate.get_p75() - level;
  if (base_state.build_count == 0 || excess <= band.half_width + input.waivers.compute_waived_cost(level)) return check;
  check.status = Status::broken;
  check.reason_code = ReasonCode::no_reference;
  check.band = band;
  check.size = check.size_bound = excess;
  return check;
}

void apply_decision(const TestResult& result, Check& check) {
  switch (result.decision) {
    case TestDecision::unchanged:
      return;
    case TestDecision::continue_sampling:
      check.status = Status::suspect;
      check.reason_code = ReasonCode::none;
      return;
    case TestDecision::inconclusive:
      check.status = Status::broken;
      check.reason_code = result.confounder == ReasonCode::none ? ReasonCode::inconclusive : result.confounder;
      return;
    case TestDecision::regressed:
      check.status = result.confounder == ReasonCode::none ? Status::fail : Status::broken;
      check.reason_code = result.confounder == ReasonCode::none ? ReasonCode::regression : result.confounder;
      return;
  }
}

void name_open_regressions(const MetricState& state, Check& check) {
  for (const OpenRegression& regression : state.regressions) {
    check.culprits.push_back(regression.change.get_culprit_range());
    check.contributors.append_range(regression.contributors);
  }
}

double sum_open_sizes(const MetricState& state) {
  return std::ranges::fold_left(state.regressions, 0.0, [](double sum, const OpenRegression& regression) {
    return sum + regression.change.size;
  });
}

}  // namespace tidemark
