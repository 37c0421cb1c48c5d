#include "evaluation/series_evaluation.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "evaluation/attempts.h"
#include "evaluation/band.h"
#include "evaluation/base_check.h"
#include "evaluation/branch_check.h"
#include "evaluation/budget.h"
#include "evaluation/faults.h"
#include "evaluation/metric_waivers.h"
#include "evaluation/priors.h"
#include "evaluation/resolutions.h"
#include "evaluation/summary_statistics.h"
#include "parsers/url.h"
#include "stats/boundaries.h"

namespace tidemark {
namespace {

std::vector<std::optional<double>> compute_slowdown_factors(Ancestors ancestors, std::span<const CleanRun> runs) {
  SlowdownEstimator usual_machine;
  std::size_t run_count = 0;
  for (const HistoryEntry* entry : ancestors | std::views::take(k_max_usual_machine_entry_count)) {
    if (run_count >= k_pool_run_count) break;
    usual_machine.add_runs(entry->runs.times);
    run_count += entry->runs.size();
  }
  const std::vector<RunTimes> times(std::from_range, runs | std::views::transform(RunTimes::create));
  std::vector<std::optional<double>> factors(runs.size());
  if (const auto source = runs.empty() ? std::nullopt : usual_machine.select_source(times)) {
    std::vector<double> slowdowns;
    usual_machine.append_log_slowdowns(*source, times, times, slowdowns);
    std::ranges::transform(slowdowns, factors.begin(), [](double slowdown) { return std::exp(slowdown); });
  }
  return factors;
}

// One cause moves several timings, and the noisier of them show it only in later builds.
void add_side_effects(std::span<Check> checks, const GateSettings& settings) {
  const auto is_slowed_timing = [](const Check& check) {
    return check.value && is_timing(check.metric) && is_cpu_sensitive(check.metric);
  };
  for (Check& failed : checks) {
    if (failed.reason_code != ReasonCode::regression || !is_slowed_timing(failed)) continue;
    for (const Check& other : checks) {
      if (other.status < Status::suspect || !is_slowed_timing(other)) continue;
      const bool may_be_worse =
          is_blocking_time(failed.metric) && other.size_bound > compute_threshold(other.metric, *other.value, settings);
      if (other.status == Status::suspect || may_be_worse)
        failed.side_effects.push_back({other.metric, other.size_bound - other.allowed});
    }
  }
}

class SeriesEvaluator {
 public:
  SeriesEvaluator(const SeriesInput& input, const GateSettings& settings) : input_(input), settings_(settings) {}

  SeriesEvaluation run() {
    if (input_.earlier_attempt != nullptr) command_waivers_ = input_.earlier_attempt->accepted_waivers;
    command_waivers_.append_range(input_.command_waivers);
    const int usual_run_count = compute_usual_run_count(input_.ancestors, input_.earlier_attempt);
    const auto pool = [&](bool is_usable) {
      entry_ = pool_attempts(input_.earlier_attempt, input_.build, input_.measurement, is_usable, usual_run_count,
                             settings_);
    };
    pool(true);
    const ReasonCode fault = find_fault();
    // The clean runs beside timeouts count once later attempts have outweighed those.
    if (fault != ReasonCode::none && fault != ReasonCode::timed_out) pool(false);
    if (is_base()) {
      // Accepting runs that failed says nothing about the next ones.
      entry_.accepted_waivers = command_waivers_;
      std::erase_if(entry_.accepted_waivers,
                    [](const Waiver& waiver) { return waiver.kind == WaiverKind::failed_runs; });
    }
    if (!input_.ancestors.empty() && input_.ancestors.front()->commit_id == entry_.commit_id) entry_.base_time.reset();
    evaluation_.has_fault = fault != ReasonCode::none;
    evaluation_.slowdown_factors = compute_slowdown_factors(input_.ancestors, input_.measurement.runs);
    evaluation_.checks.reserve(settings_.tracked_metrics.size());
    evaluation_.has_fault ? record_fault(fault) : evaluate_metrics();

    auto& checks = evaluation_.checks;
    if (!is_base()) add_side_effects(checks, settings_);
    evaluation_.is_new =
        !base_state_.has_values && !has_waiver(WaiverKind::new_series) && evaluation_.control_use != ControlUse::used;
    if (!checks.empty()) entry_.status = std::ranges::min_element(checks, {}, &Check::status)->status;
    entry_.is_suspect = std::ranges::contains(checks, Status::suspect, &Check::status);
    entry_.is_broken = std::ranges::contains(checks, Status::broken, &Check::status);
    if (is_base()) {
      const HistoryEntry* previous = input_.previous_entry;
      evaluation_.is_newly_broken = entry_.is_broken && (previous == nullptr || !previous->is_broken);
      keep_pending_waivers();
      reconcile_resolutions(previous, input_.build.id, entry_, evaluation_.resolved);
    }
    return std::move(evaluation_);
  }

 private:
  [[nodiscard]] bool is_base() const { return input_.build.is_base(); }

  [[nodiscard]] bool has_waiver(WaiverKind kind, std::optional<Metric> metric = std::nullopt) const {
    const auto matches = [&](const Waiver& waiver) {
      return waiver.kind == kind && waiver.metric == metric &&
             (kind != WaiverKind::redirect || mask_generated_identifiers(waiver.target) == input_.measurement.redirect);
    };
    return std::ranges::any_of(input_.file_waivers, matches) || std::ranges::any_of(command_waivers_, matches);
  }

  [[nodiscard]] bool is_accepted(ReasonCode fault, WaiverKind kind) const {
    return has_waiver(kind) || (is_base() && base_state_.fault.is_accepted(fault, input_.accepted_before.whole_series));
  }

  ReasonCode find_fault() {
    if (const auto fault = find_run_fault(input_.measurement, entry_.run_counts, settings_); fault != ReasonCode::none)
      return fault;
    // Accepting a redirect accepts that its target may be much lighter.
    const bool is_redirected = has_new_redirect(input_.measurement, base_state_);
    is_much_lighter_ = may_be_empty(input_, settings_);
    if (!is_redirected && !is_much_lighter_) return ReasonCode::none;
    const ReasonCode fault = is_redirected ? ReasonCode::redirected : ReasonCode::may_be_empty;
    return is_accepted(fault, is_redirected ? WaiverKind::redirect : WaiverKind::empty_page) ? ReasonCode::none : fault;
  }

  [[nodiscard]] bool is_gated(Metric metric) const { return input_.rules.is_gated(metric, settings_); }

  [[nodiscard]] static const MetricState& get_base_metric_state(Ancestors ancestors, std::size_t index) {
    static const MetricState k_empty;
    return ancestors.empty() ? k_empty : ancestors.front()->metrics[index].state;
  }

  // Whether the base has evaluated the metric, by a reference or a budget, so that its loss must not pass.
  [[nodiscard]] bool is_expected(Metric metric, std::size_t index) const {
    return get_base_metric_state(input_.ancestors, index).has_value &&
           (is_gated(metric) || input_.rules.budgets[metric]);
  }

  // An attempt that shows nothing takes nothing away from what is known.
  void record_fault(ReasonCode fault) {
    const HistoryEntry* earlier = input_.earlier_attempt;
    if (earlier != nullptr) {
      std::tie(entry_.build_id, entry_.tools, entry_.weight, entry_.metrics, entry_.state) =
          std::tie(earlier->build_id, earlier->tools, earlier->weight, earlier->metrics, earlier->state);
    } else {
      entry_.state = base_state_;
      for (std::size_t index = 0; index < entry_.metrics.size(); ++index)
        entry_.metrics[index] = {.state = is_base() ? get_base_metric_state(input_.ancestors, index) : MetricState()};
    }
    entry_.state.fault = base_state_.fault;
    entry_.state.fault.add_build(fault, input_.build.time);

    Check check{.status = Status::broken, .reason_code = fault};
    const bool follows_timeouts = is_base() && base_state_.fault.fault == ReasonCode::timed_out;
    if (fault == ReasonCode::timed_out && !have_timeouts_lasted(entry_.run_counts, follows_timeouts))
      check.status = Status::suspect;
    if (fault < ReasonCode::redirected && has_waiver(WaiverKind::failed_runs)) check.status = Status::pass;
    for (const auto& [index, metric] : settings_.tracked_metrics | std::views::enumerate) {
      if (!is_gated(metric) || !(summarize_metric(metric, input_.measurement.runs) || is_expected(metric, index)))
        continue;
      const MetricState& state = get_base_metric_state(input_.ancestors, index);
      check.metric = metric;
      check.band.reset();
      if (state.build_count >= k_min_window_size)
        check.band = compute_band(metric, MetricHistory(input_.ancestors, index, state), state);
      evaluation_.checks.push_back(check);
    }
    if (!evaluation_.checks.empty()) return;
    check.metric = *std::ranges::find_if(settings_.tracked_metrics,
                                         [&](Metric metric) { return settings_.metrics[metric].gated; });
    evaluation_.checks.push_back(check);
  }

  [[nodiscard]] Band compute_band(Metric metric, const MetricHistory& history, const MetricState& state) const {
    return compute_window_band(metric, history.select_window(metric, settings_.window), state.earlier_band, settings_);
  }

  void evaluate_metrics() {
    entry_.state = {.has_values = true, .redirect = input_.measurement.redirect};
    evaluation_.control_use = validate_controls(input_, entry_, settings_);
    if (evaluation_.control_use != ControlUse::used) entry_.control_runs = {};
    const bool is_lighter = is_much_lighter_ || has_first_party_bytes_fallen();
    for (const auto& [index, metric] : settings_.tracked_metrics | std::views::enumerate) {
      const auto has_metric = [&](const CleanRun& run) { return run.metrics[metric].has_value(); };
      if (std::ranges::any_of(input_.measurement.runs, has_metric)) {
        evaluate_metric(metric, index, is_lighter);
      } else {
        record_absence(metric, index);
      }
    }
  }

  [[nodiscard]] Candidate create_candidate(Metric metric, std::size_t index) const {
    return {.metric = metric,
            .metric_index = index,
            .entry = entry_,
            .settings = settings_,
            .rejection_z = input_.rejection_z};
  }

  [[nodiscard]] bool has_first_party_bytes_fallen() const {
    const std::size_t index = settings_.get_tracked_index(Metric::bytes);
    if (input_.ancestors.empty()) return false;
    const HistoryEntry& base = *input_.ancestors.front();
    const MetricRecord& record = base.metrics[index];
    const double fall =
        (record.p75 - base.weight.third_party_bytes) - (entry_.metrics[index].p75 - entry_.weight.third_party_bytes);
    if (record.role != MetricRecord::Role::sample || !(fall > compute_threshold(Metric::bytes, record.p75, settings_)))
      return false;
    const MetricHistory history(input_.ancestors, index, record.state);
    const Selection selection = history.select(0, settings_.window);
    Candidate candidate = create_candidate(Metric::bytes, index);
    candidate.band = compute_band(Metric::bytes, history, record.state);
    return selection.reference_count > 0 && input_.strategy.test_shift(candidate, selection, {}).shift_z < -settings_.k;
  }

  void evaluate_metric(Metric metric, std::size_t index, bool is_lighter) {
    std::vector<const HistoryEntry*> extended;
    Ancestors ancestors = input_.ancestors;
    if (const std::size_t count =
            ancestors.empty() ? 0 : count_settling_successors(*ancestors.front(), input_.successors, index)) {
      for (const HistoryEntry& successor : input_.successors.first(count) | std::views::reverse)
        extended.push_back(&successor);
      extended.append_range(ancestors);
      ancestors = extended;
    }
    const MetricState& base_state = get_base_metric_state(ancestors, index);
    MetricHistory history(ancestors, index, base_state);
    const auto has_control_value = [&](std::size_t run) {
      return !std::isnan(entry_.control_runs.get_cost(run, index));
    };
    MetricInput input{
        .build = input_.build,
        .strategy = input_.strategy,
        .candidate = create_candidate(metric, index),
        .ancestors = ancestors,
        .waivers = collect_metric_waivers(input_, command_waivers_, metric),
        .is_gated = is_gated(metric),
        .has_controls = input_.strategy.checks_base_commits() &&
                        std::ranges::any_of(std::views::iota(0UZ, entry_.control_runs.size()), has_control_value),
        .is_base_measured = input_.is_base_measured,
        .is_lighter = is_lighter,
        .is_lighter_accepted = is_much_lighter_};
    input.candidate.follows_failure =
        input_.earlier_attempt != nullptr && input_.earlier_attempt->status == Status::fail;
    input.candidate.band = compute_band(metric, history, base_state);
    const auto control = input.has_controls ? summarize_metric(metric, input_.measurement.control_runs) : std::nullopt;
    if (control && base_state.build_count == 0) input.candidate.band = create_band(metric, control->p75, 0, settings_);
    const auto budget = input_.rules.budgets[metric];

    MetricRecord& record = entry_.metrics[index];
    Check check{.metric = metric,
                .value = convert_to_cost(metric, record.p75),
                .attempt_count = input.candidate.count_attempts()};
    std::optional<Check> gated_check;
    if (is_base()) {
      record.state = base_state;
      record.state.has_value = true;
      record.state.loss = {};
      gated_check = check_base_metric(input, history, record, evaluation_.resolved);
    } else if (input.is_gated) {
      gated_check = check_branch_metric(input, history, base_state);
    }
    if (input.is_gated) check = std::move(*gated_check);
    if (check.status == Status::warming || (base_state.build_count == 0 && !control)) check.band.reset();
    if (budget) apply_budget(input, history, *budget, check);
    if (input.is_gated || budget) evaluation_.checks.push_back(std::move(check));
  }

  void record_absence(Metric metric, std::size_t index) {
    const MetricState& base_state = get_base_metric_state(input_.ancestors, index);
    MetricRecord& record = entry_.metrics[index];
    record = {};
    const bool is_lost =
        is_expected(metric, index) && !has_waiver(WaiverKind::lost_metric, metric) &&
        !(is_base() && base_state.loss.is_accepted(ReasonCode::metric_lost, input_.accepted_before.metrics[metric]));
    if (is_lost)
      evaluation_.checks.push_back(
          {.metric = metric, .status = Status::broken, .reason_code = ReasonCode::metric_lost});
    if (!is_base()) return;
    if (is_lost) {
      record.state = base_state;
      record.state.loss.add_build(ReasonCode::metric_lost, input_.build.time);
      return;
    }
    for (const OpenRegression& regression : base_state.regressions)
      evaluation_.resolved.push_back(regression.change.resolve(Resolution::accepted, input_.build.id));
  }

  // A build that is broken or unsettled has not shown the new level yet.
  void keep_pending_waivers() {
    entry_.state.pending_waivers.clear();
    for (const Waiver& waiver : input_.file_waivers) {
      const bool is_amount = waiver.kind == WaiverKind::step || waiver.kind == WaiverKind::max_value;
      const bool is_pending =
          evaluation_.has_fault
              ? waiver.kind != WaiverKind::failed_runs || entry_.is_broken
              : is_amount && std::ranges::any_of(evaluation_.checks, [&](const Check& check) {
                  return check.metric == waiver.metric && check.size > 0 && check.status <= Status::suspect &&
                         entry_.metrics[settings_.get_tracked_index(check.metric)].state.pending_count > 0;
                });
      if (is_pending) entry_.state.pending_waivers.push_back(waiver);
    }
  }

  const SeriesInput& input_;
  const GateSettings& settings_;
  const SeriesState base_state_ = input_.ancestors.empty() ? SeriesState() : input_.ancestors.front()->state;
  SeriesEvaluation evaluation_;
  HistoryEntry& entry_ = evaluation_.entry;
  std::vector<Waiver> command_waivers_;  // An accept holds for the later attempts of its commit.
  bool is_much_lighter_ = false;
};

}  // namespace

SeriesEvaluation evaluate_series(const SeriesInput& input, const GateSettings& settings) {
  return SeriesEvaluator(input, settings).run();
}

double compute_check_rejection_z(std::size_t series_count, const GateSettings& settings) {
  const auto gated_count =
      std::ranges::count_if(settings.tracked_metrics, [&](Metric metric) { return settings.metrics[metric].gated; });
  const auto check_count = static_cast<double>(std::bit_ceil(series_count)) * static_cast<double>(gated_count);
  return stats::compute_rejection_z(settings.k, check_count * k_effective_attempt_count);
}

}  // namespace tidemark
