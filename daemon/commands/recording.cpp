#include "commands/recording.h"

#include <algorithm>
#include <utility>

namespace tidemark {

Build RecordedSeries::create_build(const RecordedMeasurement& recorded) const {
  Build build{.history = history};
  build.id = recorded.id;
  build.first_attempt_id = recorded.commit_id;
  build.time = build.measured = build.position_time = recorded.position_time;
  return build;
}

RecordedSeries create_recording(const PageHistory& page, BuildId last_id, const GateSettings& settings) {
  RecordedSeries series{
      .rules = get_series_rules({.page = page.page}, settings), .history = History::scheduled, .is_from_file = true};
  const std::size_t length = std::ranges::max_element(page.values.core, {}, &std::vector<double>::size)->size();
  for (std::size_t index = 0; index < length; ++index) {
    const auto id = static_cast<BuildId>(std::to_underlying(last_id) + static_cast<std::int64_t>(index) + 1);
    const Time time{std::chrono::days(index)};
    RecordedMeasurement& recorded = series.measurements.emplace_back(id, id, time);
    recorded.measurement.last_run_time = time;
    CleanRun& run = recorded.measurement.runs.emplace_back();
    for (const Metric metric : k_core_metrics) {
      if (index < page.values[metric].size()) run.metrics[metric] = page.values[metric][index];
    }
  }
  return series;
}

GateSettings adapt_to_history_file(GateSettings settings) {
  settings.min_runs = 1;
  const auto defaults = create_default_metric_settings();
  if (std::ranges::equal(settings.metrics.core, defaults.core, {}, &MetricSettings::gated, &MetricSettings::gated)) {
    for (auto& metric : settings.metrics.core) metric.gated = true;
  }
  settings.update_tracked_metrics();
  return settings;
}

}  // namespace tidemark
