#include "commands/sweep.h"

#include <algorithm>
#include <future>
#include <set>
#include <unordered_map>

#include "evaluation/series_replayer.h"
#include "evaluation/series_summary.h"

namespace tidemark {
namespace {

// Adds a step to each gated metric of the builds from `first_index` on, in a fork of `replayer`.
void insert_steps(const SeriesReplayer& replayer, const RecordedSeries& series, std::size_t first_index,
                  const GateSettings& settings, SweepCell& cell) {
  constexpr std::size_t k_build_count = 3;
  if (replayer.get_ancestors().empty() || first_index + k_build_count > series.measurements.size()) return;
  const auto& last_runs = series.measurements[first_index + k_build_count - 1].measurement.runs;
  Metrics steps;
  for (const MetricSummary& summary : summarize_series(replayer.get_ancestors(), series.rules, settings).metrics) {
    const Metric metric = summary.metric;
    if (!summary.is_gated || summary.is_warming || last_runs.empty() || !last_runs.front().metrics[metric]) continue;
    steps[metric] = get_cost_sign(metric) * std::max(0.3 * summary.band.median, 3 * settings.metrics[metric].floor);
    ++cell.step_count;
  }

  SeriesReplayer fork = replayer.fork();
  std::set<Metric> failed_metrics;
  for (std::size_t index = first_index; index < first_index + k_build_count; ++index) {
    RecordedMeasurement recorded = series.measurements[index];
    for (CleanRun& run : recorded.measurement.runs) {
      for (const Metric metric : settings.tracked_metrics) {
        if (run.metrics[metric]) *run.metrics[metric] += steps[metric].value_or(0);
      }
    }
    for (const Check& check :
         fork.add_build(series.create_build(recorded), recorded.measurement, recorded.series_count).checks) {
      if (!steps[check.metric] || !check.value) continue;
      if (index == first_index && check.status <= Status::suspect) ++cell.flagged_step_count;
      if (check.status == Status::fail) failed_metrics.insert(check.metric);
    }
  }
  cell.failed_step_count += std::ssize(failed_metrics);
}

SweepCell evaluate_cell(std::span<const RecordedSeries> recording, const GateSettings& settings) {
  constexpr std::size_t k_max_step_count = 50;
  SweepCell cell{settings.window, settings.k};
  std::unordered_map<BuildId, bool> has_failed;  // For each commit after the warm-up.
  for (const RecordedSeries& series : recording) {
    SeriesReplayer replayer(settings, series.rules, series.select_strategy(settings));
    const std::size_t stride = std::max<std::size_t>(1, series.measurements.size() / k_max_step_count);
    for (std::size_t index = 0; const RecordedMeasurement& recorded : series.measurements) {
      if (index % stride == 0) insert_steps(replayer, series, index, settings, cell);
      const Status status =
          replayer.add_build(series.create_build(recorded), recorded.measurement, recorded.series_count).entry.status;
      if (index++ >= k_min_window_size) has_failed[recorded.commit_id] |= status == Status::fail;
    }
  }
  cell.build_count = std::ssize(has_failed);
  cell.failed_build_count = std::ranges::count_if(has_failed, [](const auto& entry) { return entry.second; });
  return cell;
}

}  // namespace

std::vector<SweepCell> sweep_settings(std::span<const RecordedSeries> recording, const GateSettings& settings,
                                      const std::function<void(int window)>& before_each) {
  GateSettings trial = settings;
  if (trial.accept_after == 0) trial.accept_after = k_min_window_size;
  std::vector<SweepCell> cells;
  for (const int window : std::set{6, 12, 20, 30, settings.window}) {
    before_each(window);
    trial.window = window;
    std::vector<std::future<SweepCell>> row;
    for (const double k : std::set{2.0, 3.0, 4.0, settings.k}) {
      trial.k = k;
      row.push_back(std::async(std::launch::async, evaluate_cell, recording, trial));
    }
    for (auto& cell : row) cells.push_back(cell.get());
  }
  return cells;
}

}  // namespace tidemark
