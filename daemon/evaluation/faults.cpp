#include "evaluation/faults.h"

#include <algorithm>
#include <cmath>

#include "evaluation/band.h"
#include "evaluation/page_weight.h"
#include "evaluation/summary_statistics.h"

namespace tidemark {
namespace {

// Then the P75 run is one that timed out.
bool is_over_a_quarter(RunCounts counts) { return 4 * counts.timed_out > counts.loaded; }

// Returns the metric's record in the nearest entry that has a value to trust, or null.
const MetricRecord* find_latest_record(Ancestors ancestors, std::size_t metric_index) {
  for (const HistoryEntry* entry : ancestors) {
    const MetricRecord& record = entry->metrics[metric_index];
    if (record.role == MetricRecord::Role::sample && record.state.pending_count == 0) return &record;
  }
  return nullptr;
}

}  // namespace

ReasonCode find_run_fault(const Measurement& measurement, std::span<const RunCounts> run_counts,
                          const GateSettings& settings) {
  const auto clean_count = static_cast<int>(measurement.runs.size());
  const RunCounts total = std::ranges::fold_left(run_counts, RunCounts(), [](RunCounts sum, RunCounts counts) {
    return RunCounts{.loaded = sum.loaded + counts.loaded, .timed_out = sum.timed_out + counts.timed_out};
  });
  if (measurement.failed_run_count >= clean_count) return ReasonCode::runs_failed;
  if (is_over_a_quarter(total)) return ReasonCode::timed_out;
  return clean_count < settings.min_runs ? ReasonCode::too_few_runs : ReasonCode::none;
}

bool have_timeouts_lasted(std::span<const RunCounts> run_counts, bool follows_timeouts) {
  return ((run_counts.size() > 1 || follows_timeouts) && is_over_a_quarter(run_counts.back())) ||
         run_counts.size() >= k_max_attempts;
}

// Ceasing to redirect is no fault. A new page may redirect within its site.
bool has_new_redirect(const Measurement& measurement, const SeriesState& base) {
  return (base.has_values || measurement.leaves_site) && !measurement.redirect.empty() &&
         measurement.redirect != base.redirect;
}

bool may_be_empty(const SeriesInput& input, const GateSettings& settings) {
  return std::ranges::all_of(std::array{Metric::bytes, Metric::lcp}, [&](Metric metric) {
    const std::size_t index = settings.get_tracked_index(metric);
    if (input.ancestors.empty() || input.rules.ignored.has(metric)) return false;
    const MetricState& state = input.ancestors.front()->metrics[index].state;
    const MetricRecord* latest = find_latest_record(input.ancestors, index);
    // The revert of a large regression is no empty page.
    const double base_cost = std::min(latest == nullptr ? state.last_level : latest->p75,
                                      state.regressions.empty() ? INFINITY : state.accepted.cost);
    const auto is_halved = [&](const CleanRun& run) {
      return run.metrics[metric] && *run.metrics[metric] < base_cost / 2;
    };
    return state.has_value && std::ranges::any_of(input.measurement.runs, is_halved) &&
           summarize_metric(metric, input.measurement.runs)->p75 < base_cost / 2;
  });
}

ControlUse validate_controls(const SeriesInput& input, const HistoryEntry& candidate, const GateSettings& settings) {
  const Measurement& measurement = input.measurement;
  if (candidate.control_runs.size() == 0) return ControlUse::none;
  const auto control_bytes = summarize_metric(Metric::bytes, measurement.control_runs);
  if (!measurement.control_runs.empty() && measurement.control_tools != measurement.tools)
    return ControlUse::other_tools;
  if (input.ancestors.empty() || !input.is_base_measured || !input.build.base_time || !control_bytes)
    return ControlUse::used;

  // A collector that serves the candidate's build for both sides would clear any regression.
  const MetricRecord& base = input.ancestors.front()->metrics[settings.get_tracked_index(Metric::bytes)];
  const auto own_bytes = summarize_metric(Metric::bytes, measurement.runs);
  if (base.role != MetricRecord::Role::sample || !own_bytes) return ControlUse::used;
  const double tolerance =
      std::max({k_min_named_growth, control_bytes->max - control_bytes->min, own_bytes->max - own_bytes->min});
  const bool has_candidate_size = std::abs(control_bytes->p75 - own_bytes->p75) < tolerance;
  const bool has_base_size = std::abs(control_bytes->p75 - base.p75) < settings.k * tolerance;
  return has_candidate_size && !has_base_size ? ControlUse::candidate_sizes : ControlUse::used;
}

}  // namespace tidemark
