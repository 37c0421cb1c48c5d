#include "evaluation/series_summary.h"

#include <algorithm>
#include <ranges>

#include "evaluation/band.h"
#include "evaluation/metric_history.h"
#include "evaluation/regressions.h"
#include "stats/best_split.h"
#include "stats/descriptive.h"

namespace tidemark {
namespace {

std::optional<Time> compute_overdue_time(std::span<const Time> sorted_times) {
  if (sorted_times.size() <= k_min_window_size) return std::nullopt;
  std::vector<double> gaps;
  for (const auto& [earlier, later] : sorted_times | std::views::pairwise)
    gaps.push_back(static_cast<double>((later - earlier).count()));
  const double longest = std::ranges::max(gaps);
  const double usual = stats::compute_median(gaps);
  // Commits come in bursts, and a pause is no news. A lab that rests at weekends still counts as regular.
  const bool is_regular = usual > 0 && longest <= 4 * usual && stats::compute_percentile(gaps, 0.25) >= 0.75 * usual;
  if (!is_regular) return std::nullopt;
  return sorted_times.back() + Duration(static_cast<Duration::rep>(std::max(3.5 * usual, 1.5 * longest)));
}

// Finds a rise that is too gradual for a change point, by the best split of the builds at the accepted level.
std::optional<Drift> find_gradual_rise(Metric metric, std::span<const Sample> samples) {
  if (samples.size() < 2UZ * k_min_window_size) return std::nullopt;
  const std::vector<double> levels(std::from_range, samples | std::views::transform([](const Sample& sample) {
                                                      return sample.record->get_level();
                                                    }));
  const double level = compute_level(samples);
  const double stddev = std::max(stats::estimate_successive_stddev(levels), k_min_drift_stddev * level);
  if (stddev == 0) return std::nullopt;
  const stats::Split split = stats::find_best_split(levels, level, k_drift_z * stddev, stddev);
  if (split.z_score < k_drift_z || split.head_size < k_min_window_size) return std::nullopt;
  return Drift{.since = samples[split.head_size - 1].entry->time,
               .from_value = convert_to_cost(metric, compute_level(samples.subspan(split.head_size)))};
}

std::optional<Drift> find_drift(const MetricSummary& summary, const HistoryEntry& entry, const MetricState& state,
                                const MetricHistory& history, const GateSettings& settings) {
  const Metric metric = summary.metric;
  std::optional<Drift> drift;
  AcceptedLevel start = state.accepted;
  if (state.small_steps) {
    drift = {.since = state.small_steps->since, .from_value = convert_to_cost(metric, start.cost)};
  } else if (state.regressions.empty()) {
    drift = find_gradual_rise(metric, history.get_accepted_samples());
    if (drift) start.cost = convert_to_cost(metric, drift->from_value);
  }
  const double rise = convert_to_cost(metric, summary.band.median) - compute_accepted_cost(metric, start, entry);
  // Near 0 a share of the level is nothing, so the floor stands in.
  return drift && rise >= k_min_drift * std::max(drift->from_value, settings.metrics[metric].floor) ? drift
                                                                                                    : std::nullopt;
}

}  // namespace

SeriesSummary summarize_series(Ancestors ancestors, const SeriesRules& rules, const GateSettings& settings) {
  constexpr std::size_t k_recent_count = 12;
  const HistoryEntry& last = *ancestors.front();
  std::vector<Time> times(std::from_range,
                          ancestors | std::views::take(k_recent_count) | std::views::transform(&HistoryEntry::time));
  std::ranges::sort(times);
  SeriesSummary summary{
      .last_time = times.back(), .overdue_after = compute_overdue_time(times), .is_broken = last.is_broken};
  for (const auto& [index, metric] : settings.tracked_metrics | std::views::enumerate) {
    const MetricState& state = last.metrics[index].state;
    if (!state.has_value) continue;
    MetricSummary& own =
        summary.metrics.emplace_back(MetricSummary{.metric = metric, .is_gated = rules.is_gated(metric, settings)});
    const MetricHistory history(ancestors, index, state);
    own.window = history.select_window(metric, settings.window);
    own.band = compute_window_band(metric, own.window, state.earlier_band, settings);
    own.is_warming = state.build_count < k_min_window_size;
    own.drift = find_drift(own, last, state, history, settings);
    own.open_regressions.assign_range(state.regressions | std::views::transform(&OpenRegression::change));
  }
  return summary;
}

}  // namespace tidemark
