#include "evaluation/attempts.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

#include "evaluation/summary_statistics.h"
#include "stats/descriptive.h"

namespace tidemark {
namespace {

// Divides `total` as evenly as possible, and returns the share of `index`.
std::size_t compute_share(std::size_t total, std::size_t index, std::size_t count) {
  return total * (index + 1) / count - total * index / count;
}

// Keeps the last `kept_count` attempts, and then adds `runs` as `attempt_count` attempts.
void append_runs(RunSet& set, std::size_t kept_count, std::span<const CleanRun> runs, std::size_t attempt_count,
                 const GateSettings& settings) {
  const auto dropped_end =
      set.attempt_sizes.end() - static_cast<std::ptrdiff_t>(std::min(kept_count, set.attempt_sizes.size()));
  const auto dropped_count = std::reduce(set.attempt_sizes.begin(), dropped_end, std::ptrdiff_t{0});
  set.attempt_sizes.erase(set.attempt_sizes.begin(), dropped_end);
  set.times.erase(set.times.begin(), set.times.begin() + dropped_count);
  set.costs.erase(set.costs.begin(), set.costs.begin() + dropped_count * std::ssize(settings.tracked_metrics));
  if (runs.empty() && set.times.empty()) return set.attempt_sizes.clear();

  for (std::size_t index = 0; index < attempt_count; ++index)
    set.attempt_sizes.push_back(static_cast<std::uint32_t>(compute_share(runs.size(), index, attempt_count)));
  set.times.reserve(set.times.size() + runs.size());
  set.costs.reserve(set.times.capacity() * settings.tracked_metrics.size());
  for (const CleanRun& run : runs) {
    set.times.push_back(RunTimes::create(run));
    for (const Metric metric : settings.tracked_metrics) {
      const auto value = run.metrics[metric];
      set.costs.push_back(value ? static_cast<float>(convert_to_cost(metric, *value))
                                : std::numeric_limits<float>::quiet_NaN());
    }
  }
}

// Returns NaN if no run has the metric.
double compute_p75_cost(const HistoryEntry& entry, const Measurement& measurement, Metric metric,
                        std::size_t metric_index) {
  // One attempt's value is exact, and equals that of the views.
  if (entry.runs.size() == measurement.runs.size()) {
    const auto summary = summarize_metric(metric, measurement.runs);
    return summary ? convert_to_cost(metric, summary->p75) : NAN;
  }
  std::vector<double> costs;
  for (std::size_t run = 0; run < entry.runs.size(); ++run) {
    if (const float cost = entry.runs.get_cost(run, metric_index); !std::isnan(cost)) costs.push_back(cost);
  }
  return costs.empty() ? NAN : stats::compute_percentile(costs, 0.75);
}

}  // namespace

bool is_retry_on_base(const HistoryEntry& previous, const Build& build) {
  const bool is_soon = build.time - previous.measured < k_retry_period;
  // A batch has no commit to tell by.
  if (build.history == History::scheduled) return previous.is_suspect && is_soon;
  // A lab that measures one commit night after night makes a history of it.
  return previous.commit_id == build.first_attempt_id && (is_soon || previous.status <= Status::suspect);
}

HistoryEntry pool_attempts(const HistoryEntry* earlier, const Build& build, const Measurement& measurement,
                           bool is_usable, int usual_run_count, const GateSettings& settings) {
  HistoryEntry entry{.first_build_id = build.id,
                     .build_id = build.id,
                     .commit_id = build.first_attempt_id,
                     .is_scheduled = build.history == History::scheduled,
                     .time = build.time,
                     .arrival = {build.position_time, build.time},
                     .measured = measurement.last_run_time,
                     .base_time = build.base_time,
                     .job_run_count = measurement.count_all_runs(),
                     .tools = measurement.tools,
                     .weight = measurement.weight};
  if (earlier != nullptr) {
    entry.first_build_id = earlier->first_build_id;
    entry.time = earlier->time;
    entry.base_time = earlier->base_time;
    entry.runs = earlier->runs;
    entry.control_runs = earlier->control_runs;
    entry.run_counts = earlier->run_counts;
    entry.renamed_from = earlier->renamed_from;
  }
  // Runs that keep coming without `done` or a pause make one build, but are as many attempts as they would have filled.
  const auto attempt_count = static_cast<std::size_t>(
      usual_run_count == 0 ? 1 : std::clamp(measurement.count_all_runs() / usual_run_count, 1, k_max_attempts));
  const std::size_t kept_count = k_max_attempts - attempt_count;
  const auto select_runs = [&](const std::vector<CleanRun>& runs) {
    return std::span(runs).first(is_usable ? runs.size() : 0);
  };
  append_runs(entry.runs, kept_count, select_runs(measurement.runs), attempt_count, settings);
  append_runs(entry.control_runs, kept_count, select_runs(measurement.control_runs), attempt_count, settings);
  entry.run_counts.erase(entry.run_counts.begin(), entry.run_counts.end() - static_cast<std::ptrdiff_t>(std::min(
                                                                                kept_count, entry.run_counts.size())));
  for (std::size_t index = 0; index < attempt_count; ++index) {
    const auto get_share = [&](std::size_t total) {
      return static_cast<int>(compute_share(total, index, attempt_count));
    };
    entry.run_counts.push_back({.loaded = get_share(measurement.runs.size() + measurement.timeout_count),
                                .timed_out = get_share(measurement.timeout_count)});
  }
  entry.benchmark_slowdown = static_cast<float>(compute_benchmark_slowdown(entry.runs.times));
  entry.metrics.resize(settings.tracked_metrics.size());
  for (std::size_t index = 0; index < entry.metrics.size() && is_usable; ++index)
    entry.metrics[index].p75 = compute_p75_cost(entry, measurement, settings.tracked_metrics[index], index);
  return entry;
}

int compute_usual_run_count(Ancestors ancestors, const HistoryEntry* earlier) {
  constexpr int k_lighthouse_ci_run_count = 3;
  if (ancestors.empty()) return earlier == nullptr ? 0 : std::max(earlier->job_run_count, k_lighthouse_ci_run_count);
  std::array<double, k_min_window_size> counts{};
  const auto latest = ancestors.first(std::min(ancestors.size(), counts.size()));
  std::ranges::transform(latest, counts.begin(), &HistoryEntry::job_run_count);
  return static_cast<int>(std::ceil(stats::compute_median(std::span(counts).first(latest.size()))));
}

}  // namespace tidemark
