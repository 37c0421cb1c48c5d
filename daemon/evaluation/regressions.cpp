#include "evaluation/regressions.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <ranges>

#include "evaluation/priors.h"
#include "stats/boundaries.h"
#include "stats/parameters.h"

namespace tidemark {

double compute_accepted_cost(Metric metric, const AcceptedLevel& accepted, const HistoryEntry& entry) {
  if (!is_cpu_sensitive(metric) || accepted.benchmark_slowdown == 0) return accepted.cost;
  const double slowdown = std::max(entry.benchmark_slowdown - accepted.benchmark_slowdown, 0.0);
  const double slope = get_metric_prior(metric).slope + stats::k_confidence_z * stats::k_prior_slope_stddev;
  const double offset = compute_log_offset(metric);
  return (accepted.cost + offset) * std::exp(slope * slowdown) - offset;
}

Change RegressionTracker::create_change(const ChangePoint& change_point) const {
  const Metric metric = input_.candidate.metric;
  const TestResult& result = change_point.result;
  return {.metric = metric,
          .direction = result.effect > 0 ? Direction::worse : Direction::better,
          .since = change_point.first_entry->time,
          .build_count = change_point.earlier_build_count,
          .old_level = convert_to_cost(metric, result.reference_level),
          .size = result.effect,
          .first_build = change_point.first_entry->first_build_id,
          .last_good_build = change_point.reference_builds.front(),
          .failed_build = input_.build.id};
}

void RegressionTracker::resolve(const Change& change, Resolution resolution) {
  if (input_.is_gated) resolved_.push_back(change.resolve(resolution, input_.build.id));
}

void RegressionTracker::add_small_step(const ChangePoint& change_point) {
  const Change change = create_change(change_point);
  constexpr std::size_t k_max_contributor_count = 3;
  SmallSteps steps = state_.small_steps
                         ? *state_.small_steps
                         : SmallSteps{.since = change.since, .reference_builds = change_point.reference_builds};
  steps.latest = change;
  steps.latest_position_time = change_point.first_entry->get_position_time();
  steps.largest.insert(std::ranges::upper_bound(steps.largest, change.size, std::greater(), &CulpritRange::size),
                       change.get_culprit_range());
  steps.largest.resize(std::min(steps.largest.size(), k_max_contributor_count));
  state_.small_steps = std::make_shared<SmallSteps>(std::move(steps));
}

void RegressionTracker::record_rise(const ChangePoint& change_point) {
  if (!input_.is_gated) return record_accepted_rise(change_point);
  if (change_point.result.effect <= change_point.result.threshold) return add_small_step(change_point);
  state_.regressions.push_back(
      {.change = create_change(change_point),
       .kind = change_point.result.is_work_increase ? OpenRegression::Kind::work : OpenRegression::Kind::step,
       .min_size = change_point.result.threshold,
       .range_begin = change_point.first_entry->get_position_time(),
       .range_end = input_.build.position_time,
       .reference_builds = change_point.reference_builds});
}

void RegressionTracker::record_accepted_rise(const ChangePoint& change_point) {
  record_lab_shift(change_point);
  if (change_point.result.effect <= change_point.result.threshold) return;
  Change change = create_change(change_point);
  ++change.build_count;
  resolve(change, input_.waivers.is_adopted ? Resolution::adopted : Resolution::accepted);
}

void RegressionTracker::record_lab_shift(const ChangePoint& change_point) {
  const double shift = change_point.result.effect;
  state_.accepted.cost += shift;
  if (std::abs(shift) <= change_point.result.threshold) return;
  state_.window_start = state_.segment_start;
  for (WindowSample& sample : state_.frozen_window) sample.add_shift(get_cost_sign(input_.candidate.metric) * shift);
}

void RegressionTracker::fix_regressions(double fall, double tolerance) {
  auto& open = state_.regressions;
  const auto fix = [&](auto regression) {
    fall -= regression->change.size;
    resolve(regression->change, Resolution::fixed);
    open.erase(regression);
  };
  // However uncertain the fall is, it fixes no regression of which it leaves over half.
  const auto get_min_size = [&](const OpenRegression& regression) {
    return std::max(regression.min_size, std::min(tolerance, regression.change.size / 2));
  };
  if (sum_open_sizes(state_) - fall <= std::ranges::min(open | std::views::transform(get_min_size))) {
    while (!open.empty()) fix(open.end() - 1);
    return;
  }
  // A revert undoes one regression. Of two alike, it is the newer.
  constexpr double k_size_tolerance = 0.1;
  const auto compute_mismatch = [&](const OpenRegression& regression) {
    return std::abs(regression.change.size - fall);
  };
  const auto nearest = std::ranges::min_element(open.rbegin(), open.rend(), {}, compute_mismatch);
  if (const double size = nearest->change.size;
      open.size() > 1 &&
      compute_mismatch(*nearest) <= std::min(size / 2, std::max(k_size_tolerance * size, tolerance))) {
    return fix(std::prev(nearest.base()));
  }
  while (open.size() > 1 && open.back().change.size - fall <= get_min_size(open.back())) fix(open.end() - 1);
  open.back().change.size -= std::max(fall, 0.0);
}

void RegressionTracker::record_fall(const ChangePoint& change_point) {
  const TestResult& result = change_point.result;
  const double open_size = sum_open_sizes(state_);
  // Both the regression's size and the fall are estimates.
  if (open_size > 0)
    fix_regressions(-result.effect, stats::k_confidence_z * std::numbers::sqrt2 * result.standard_error);

  const double level = result.reference_level + result.effect - sum_open_sizes(state_);
  if (level < state_.accepted.cost) {
    state_.accepted = {.cost = level,
                       .benchmark_slowdown = input_.candidate.entry.benchmark_slowdown,
                       .segment_start = state_.segment_start};
    state_.small_steps = {};
  }
  // What goes beyond the open regressions is an improvement.
  Change improvement = create_change(change_point);
  improvement.old_level -= get_cost_sign(improvement.metric) * open_size;
  improvement.size += open_size;
  if (improvement.size >= -result.threshold) return;
  state_.window_start = state_.segment_start;
  ++improvement.build_count;
  improvement.failed_build = BuildId::none;
  resolve(improvement, input_.is_lighter_accepted ? Resolution::accepted : Resolution::adopted);
}

void RegressionTracker::refine_accepted_level(double level) {
  state_.accepted.cost = level - sum_open_sizes(state_);
  state_.accepted.benchmark_slowdown = input_.candidate.entry.benchmark_slowdown;
}

void RegressionTracker::detect_creep(double level, double standard_error) {
  const Candidate& candidate = input_.candidate;
  if (!state_.small_steps || candidate.settings.creep_percent == 0) return;
  const SmallSteps& steps = *state_.small_steps;
  const Metric metric = candidate.metric;
  const double accepted_value = convert_to_cost(metric, state_.accepted.cost);
  const double limit =
      std::max(candidate.settings.creep_percent / 100 * accepted_value, candidate.settings.metrics[metric].floor);
  const double creep = level - sum_open_sizes(state_) - compute_accepted_cost(metric, state_.accepted, candidate.entry);
  if (creep - stats::k_confidence_z * standard_error <= limit) return;

  Change change = steps.latest;
  change.old_level = accepted_value;
  change.size = creep;
  change.build_count = 0;
  change.last_good_build = steps.reference_builds.front();
  change.failed_build = input_.build.id;
  state_.regressions.push_back({.change = change,
                                .kind = OpenRegression::Kind::creep,
                                .min_size = limit,
                                .range_begin = steps.latest_position_time,
                                .range_end = input_.build.position_time,
                                .reference_builds = steps.reference_builds,
                                .contributors = steps.largest});
  state_.small_steps = {};
}

Resolution RegressionTracker::find_resolution(const OpenRegression& regression, bool accepts_all) const {
  const MetricWaivers& waivers = input_.waivers;
  const Change& change = regression.change;
  if (accepts_all) return waivers.is_adopted ? Resolution::adopted : Resolution::accepted;
  const auto is_in_range = [&](Time commit) {
    return commit >= regression.range_begin && commit <= regression.range_end;
  };
  if (std::ranges::any_of(waivers.accepted_commits, is_in_range) ||
      (change.build_count >= k_min_window_size && change.since <= waivers.accepted_before))
    return Resolution::accepted;
  const int accept_after = input_.candidate.settings.accept_after;
  return accept_after > 0 && change.build_count >= accept_after ? Resolution::adopted : Resolution::open;
}

Resolution RegressionTracker::apply_accepts(bool accepts_all) {
  Resolution last_resolution = Resolution::open;
  for (OpenRegression& regression : state_.regressions) ++regression.change.build_count;
  std::erase_if(state_.regressions, [&](const OpenRegression& regression) {
    const Resolution resolution = find_resolution(regression, accepts_all);
    if (resolution == Resolution::open) return false;
    resolve(regression.change, resolution);
    last_resolution = resolution;
    state_.accepted.cost += regression.change.size;
    state_.window_start = state_.segment_start;
    for (WindowSample& sample : state_.frozen_window)
      sample.add_shift(get_cost_sign(regression.change.metric) * regression.change.size);
    return true;
  });
  return last_resolution;
}

}  // namespace tidemark
