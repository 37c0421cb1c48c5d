#include "evaluation/difference.h"

#include <algorithm>

#include "evaluation/attempts.h"
#include "evaluation/band.h"
#include "evaluation/series_evaluation.h"
#include "evaluation/summary_statistics.h"
#include "evaluation/test_strategy.h"

namespace tidemark {

bool exceeds_threshold(Metric metric, double before, double after, const GateSettings& settings) {
  return create_band(metric, before, 0, settings).classify(metric, after) != Direction::inside;
}

Difference classify_difference(std::span<const CleanRun> before, std::span<const CleanRun> after, Metric metric,
                               Ancestors ancestors, const GateSettings& settings) {
  const bool rose =
      get_cost_sign(metric) * (summarize_metric(metric, after)->p75 - summarize_metric(metric, before)->p75) > 0;
  // A history has the runs of the tracked metrics only.
  GateSettings metric_settings = settings;
  if (!std::ranges::contains(settings.tracked_metrics, metric)) {
    metric_settings.tracked_metrics = {metric};
    ancestors = {};
  }
  const Measurement measurement{.runs = {std::from_range, rose ? after : before},
                                .control_runs = {std::from_range, rose ? before : after}};
  const HistoryEntry entry = pool_attempts(nullptr, Build(), measurement, true, 0, metric_settings);
  const std::size_t index = metric_settings.get_tracked_index(metric);
  const MetricHistory history(ancestors, index,
                              ancestors.empty() ? MetricState() : ancestors.front()->metrics[index].state);
  const Selection selection = history.select(0, settings.window);
  // One comparison that a person asked for shares its significance level with no other.
  const Candidate candidate{
      .metric = metric, .metric_index = index, .entry = entry, .settings = metric_settings, .rejection_z = settings.k};
  const TestResult result = get_statistical_strategy().test_shift(candidate, selection, {.uses_controls = true});
  if (result.decision == TestDecision::regressed) return rose ? Difference::worse : Difference::better;
  return result.decision == TestDecision::unchanged ? Difference::noise : Difference::unclear;
}

}  // namespace tidemark
