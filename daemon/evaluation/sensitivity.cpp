#include "evaluation/sensitivity.h"

#include <algorithm>
#include <cmath>

#include "evaluation/attempts.h"
#include "evaluation/band.h"
#include "evaluation/comparison.h"

namespace tidemark {

Sensitivity compute_sensitivity(Ancestors ancestors, Metric metric, const Band& band, double rejection_z,
                                const GateSettings& settings) {
  const int run_count = std::max(1, compute_usual_run_count(ancestors, nullptr));
  Sensitivity sensitivity{band.median, band.half_width, band.half_width, run_count};
  const std::size_t index = settings.get_tracked_index(metric);
  const MetricHistory history(ancestors, index, ancestors.front()->metrics[index].state);
  const Selection selection = history.select(0, settings.window);
  if (settings.rule == Rule::plain || selection.reference_count == 0) return sensitivity;

  // The latest build stands in for a candidate, of which only the noise is read.
  const Candidate candidate{
      .metric = metric, .metric_index = index, .entry = *selection.pool.front().entry, .settings = settings};
  Comparison comparison(candidate, selection, {});
  const AdjustedEstimate estimate = comparison.estimate_effect(comparison.get_source());
  const stats::ScoreVariance& variance = estimate.test.variance;
  const auto compute_smallest = [&](double job_size) {
    const auto compute_step = [&](double z_score, double attempt_count) {
      const double weight = 1 / attempt_count + 1 / static_cast<double>(selection.reference_count);
      const double score = z_score * std::sqrt((variance.between + variance.within / job_size) * weight);
      return estimate.level * std::expm1(estimate.scale * stats::invert_deviance_residual(score));
    };
    // The first attempt must not end the loop, and the last must reject.
    return std::max({compute_threshold(metric, band.median, settings),
                     compute_step(std::min(k_futility_z, rejection_z), 1), compute_step(rejection_z, k_max_attempts)});
  };
  sensitivity.min_effect = compute_smallest(run_count);
  sensitivity.min_effect_with_double_runs = compute_smallest(2 * run_count);
  return sensitivity;
}

}  // namespace tidemark
