#include "evaluation/band.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "stats/descriptive.h"

namespace tidemark {

double compute_threshold(Metric metric, double value, const GateSettings& settings) {
  const MetricSettings& own = settings.metrics[metric];
  return settings.rule == Rule::plain ? 0 : std::max(own.floor, own.floor_percent / 100 * value);
}

Band create_band(Metric metric, double median, double mad, const GateSettings& settings) {
  return {.median = median,
          .mad = mad,
          .half_width = std::max(settings.k * mad, compute_threshold(metric, median, settings))};
}

Band compute_window_band(Metric metric, std::span<const WindowSample> window, const Band& earlier_band,
                         const GateSettings& settings) {
  if (window.empty()) return earlier_band;
  thread_local std::vector<double> values;
  values.assign_range(window | std::views::transform(&WindowSample::value));
  const double median = stats::compute_median(values);
  const double mad = stats::compute_scaled_mad(values, median);
  return create_band(metric, median, window.size() < k_min_window_size ? std::max(mad, earlier_band.mad) : mad,
                     settings);
}

}  // namespace tidemark
