#include "evaluation/summary_statistics.h"

#include <algorithm>
#include <vector>

#include "stats/descriptive.h"

namespace tidemark {

std::optional<SummaryStatistics> summarize_metric(Metric metric, std::span<const CleanRun> runs) {
  thread_local std::vector<double> values;
  values.clear();
  for (const CleanRun& run : runs) {
    if (const auto value = run.metrics[metric]) values.push_back(*value);
  }
  if (values.empty()) return std::nullopt;
  const auto [min, max] = std::ranges::minmax(values);
  return SummaryStatistics{.p75 = stats::compute_percentile(values, is_score(metric) ? 0.25 : 0.75),
                           .median = stats::compute_median(values),
                           .min = min,
                           .max = max,
                           .run_count = static_cast<int>(values.size())};
}

}  // namespace tidemark
