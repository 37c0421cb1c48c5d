#include "evaluation/base_check.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "evaluation/band.h"
#include "evaluation/regressions.h"
#include "stats/boundaries.h"

namespace tidemark {
namespace {

// Returns how many attempts of `entry` have most runs below `cost`.
int count_attempts_below(const HistoryEntry& entry, std::size_t metric_index, double cost) {
  int attempt_count = 0;
  for (std::size_t first = 0; const std::size_t size : entry.runs.attempt_sizes) {
    const auto below_count = std::ranges::count_if(std::views::iota(first, first + size), [&](std::size_t run) {
      return entry.runs.get_cost(run, metric_index) * entry.metrics[metric_index].machine_factor < cost;
    });
    attempt_count += 2 * static_cast<std::size_t>(below_count) > size ? 1 : 0;
    first += size;
  }
  return attempt_count;
}

class BaseMetricEvaluation {
 public:
  BaseMetricEvaluation(const MetricInput& input, const MetricHistory& history, MetricRecord& record,
                       std::vector<Change>& resolved)
      : input_(input), history_(&history), record_(record), tracker_(input, record.state, resolved) {}

  Check run() {
    record_.role = MetricRecord::Role::sample;
    test_candidate();
    if (selection_.reference_count == 0) return start_history();
    record_.machine_factor = static_cast<float>(result_.machine_factor);
    record_.own_shift = static_cast<float>(result_.primary_effect);
    Check check = create_passing_check(input_, *history_, result_);
    check.reference_builds = selection_.get_reference_build_ids();
    check.allowed = input_.waivers.step;

    if (!apply_controls(check)) {
      scan_for_change_point();
      discount_base_steps(input_, *history_, result_);
      evaluate_candidate(check);
    }
    if (record_.role == MetricRecord::Role::sample && !is_pending_) update_levels();
    state_.pending_count = is_pending_ ? std::min<int>(state_.pending_count + 1, k_max_scan_entry_count) : 0;
    state_.build_count = std::min(state_.build_count + 1, k_min_window_size);
    // Decisions may end what this very build has opened, so the window is frozen first.
    if (!state_.regressions.empty() && state_.frozen_window.empty()) state_.frozen_window = std::move(window_before_);
    finish_check(tracker_.apply_accepts(is_accepted_), check);
    if (state_.regressions.empty()) state_.frozen_window.clear();
    return check;
  }

 private:
  void test_candidate() {
    selection_ = history_->select(0, settings_.window);
    if (selection_.reference_count == 0) return;
    options_.uses_benchmark =
        std::ranges::contains(state_.regressions, OpenRegression::Kind::work, &OpenRegression::kind);
    result_ = input_.strategy.test_shift(candidate_, selection_, options_);
  }

  Check start_history() {
    Check check = check_without_reference(input_, state_);
    if (check.status == Status::broken && !is_accepted_) {
      record_.role = MetricRecord::Role::confounded;
      return check;
    }
    check.status = Status::warming;
    check.reason_code = ReasonCode::none;
    state_.segment_start = state_.window_start = candidate_.entry.first_build_id;
    state_.pending_count = 0;
    state_.build_count = 1;
    state_.last_level = candidate_.get_p75();
    state_.small_steps = {};
    state_.accepted.segment_start = state_.segment_start;
    tracker_.refine_accepted_level(candidate_.get_p75());
    finish_check(tracker_.apply_accepts(is_accepted_), check);
    return check;
  }

  // Starts a segment at the oldest of `selection`'s head, or else at the candidate.
  ChangePoint start_segment(const Selection& selection, const TestResult& result) {
    const auto head = selection.head;
    const HistoryEntry& first_entry = head.empty() ? candidate_.entry : *head.back().entry;
    if (state_.regressions.empty()) {
      window_before_ = history_->select_window(candidate_.metric, settings_.window, head.size());
      state_.earlier_band = compute_window_band(candidate_.metric, window_before_, state_.earlier_band, settings_);
    }
    state_.segment_start = find_segment_start(first_entry, head.size(), result);
    state_.segment_shift = result.effect;
    state_.pending_count = 0;
    starts_segment_ = head.empty();
    return {.first_entry = &first_entry,
            .earlier_build_count = static_cast<int>(head.size()),
            .reference_builds = selection.get_reference_build_ids(),
            .result = result};
  }

  // A live site changes by itself. A short segment that returns to the one before it joins that, and becomes noise.
  [[nodiscard]] BuildId find_segment_start(const HistoryEntry& first_entry, std::size_t head_size,
                                           const TestResult& result) const {
    const auto samples = history_->get_samples();
    const std::size_t segment_size = history_->get_segment().size();
    const bool is_transient = is_scheduled() && segment_size - head_size <= k_max_transient_build_count &&
                              segment_size < samples.size() && state_.segment_shift > 0 &&
                              std::abs(result.effect + state_.segment_shift) < state_.segment_shift / 2 &&
                              state_.window_start != state_.segment_start;
    return is_transient ? samples[segment_size].record->state.segment_start : first_entry.first_build_id;
  }

  [[nodiscard]] bool is_scheduled() const { return input_.build.history == History::scheduled; }

  // Whether the fall of the candidate and the selection's head is a change point.
  [[nodiscard]] bool is_fall_confirmed(const Selection& selection, const TestResult& result) const {
    if (result.effect >= 0) return false;
    const double midpoint = result.reference_level + result.effect / 2;
    int job_count = count_attempts_below(candidate_.entry, candidate_.metric_index, midpoint);
    for (const Sample& sample : selection.head)
      job_count += count_attempts_below(*sample.entry, candidate_.metric_index, midpoint);

    // The return to an earlier level is one hypothesis among no others, and that level confirms it.
    const bool is_likely = result.shift_z < -settings_.k;
    if (!state_.regressions.empty() && is_likely &&
        -result.effect > std::min(result.threshold, sum_open_sizes(state_) / 2))
      return true;
    if (may_be_fixed(result) && selection.head.size() + candidate_.count_attempts() >= k_max_attempts) return true;
    if (input_.is_lighter && selection.head.empty() &&
        (is_likely || (input_.is_lighter_accepted && -result.effect > result.threshold)))
      return true;
    return result.shift_z < -candidate_.rejection_z && job_count > (is_scheduled() ? k_max_transient_build_count : 1);
  }

  [[nodiscard]] bool may_be_fixed(const TestResult& result) const {
    return !state_.regressions.empty() && -result.effect > sum_open_sizes(state_) / 2;
  }

  [[nodiscard]] bool is_rise_significant(const TestResult& result) const {
    return result.effect > result.threshold ? result.decision == TestDecision::regressed
                                            : result.effect > 0 && result.shift_z > candidate_.rejection_z;
  }

  // Finds a shift that began before the candidate, and that the candidate continues.
  void scan_for_change_point() {
    if (input_.waivers.compute_waived_cost(result_.reference_level) > 0) return;
    std::size_t head_size = input_.strategy.find_shifted_count(candidate_, *history_, result_);
    if (may_be_fixed(result_) && head_size == 0 && result_.shift_z >= -settings_.k)
      head_size = history_->get_pending().size();
    if (head_size == 0) return;
    const Selection selection = history_->select(head_size, settings_.window);
    if (selection.reference_count == 0) return;
    TestResult result = input_.strategy.test_shift(candidate_, selection, options_);
    const double own_effect = result_.reference_level + result_.effect - result.reference_level;
    if (own_effect / result.effect < 0.5 && !result.is_work_increase) return;

    const bool is_accepted_rise = is_accepted_ && result.effect > result.threshold;
    const bool is_confounded = result.confounder != ReasonCode::none;
    if (is_confounded && !is_accepted_rise && result.decision != TestDecision::continue_sampling) result_ = result;
    if (!is_accepted_rise && !(is_rise_significant(result) && !is_confounded) && !is_fall_confirmed(selection, result))
      return;

    // The candidate may have a step of its own on top, which must not count twice.
    const double head_effect = compute_level(selection.head) - result.reference_level;
    if (result.effect > 0 && own_effect - head_effect > result.threshold && head_effect > 0 && !result.is_work_increase)
      result.effect = std::max(head_effect, std::min(result.effect, 1.01 * result.threshold));
    const ChangePoint change_point = start_segment(selection, result);
    if (result.effect < 0) {
      tracker_.record_fall(change_point);
    } else if (is_accepted_rise) {
      accept_rise(change_point);
    } else {
      tracker_.record_rise(change_point);
    }
    history_ = &resegmented_history_.emplace(input_.ancestors, candidate_.metric_index, state_);
    test_candidate();
    // A head of confounded entries is no reference.
    if (selection_.reference_count == 0) result_ = {.reference_level = result.reference_level + result.effect};
    // The candidate has just been counted as evidence for this segment's level.
    if (result_.decision != TestDecision::regressed) result_.decision = TestDecision::unchanged;
    has_scanned_change_ = true;
  }

  void accept_rise(const ChangePoint& change_point) {
    tracker_.record_accepted_rise(change_point);
    has_accepted_rise_ = true;
  }

  // Returns false if the control runs cannot tell, because the base commit itself is unmeasured or unsettled.
  bool apply_controls(Check& check) {
    if (!input_.has_controls) return false;
    const TestResult control = input_.strategy.test_shift(candidate_, selection_, {.uses_controls = true});
    const bool is_base_settled = input_.is_base_measured && history_->get_pending().empty() &&
                                 history_->get_samples().front().entry == input_.ancestors.front();
    if (control.decision == TestDecision::unchanged && !is_base_settled) return false;

    TestResult lab_shift = result_;
    lab_shift.effect -= control.effect;
    const bool has_lab_shift =
        std::abs(lab_shift.effect) > lab_shift.threshold && is_base_settled &&
        (result_.decision != TestDecision::unchanged || result_.shift_z < -candidate_.rejection_z);
    check = create_passing_check(input_, *history_, control);
    check.reference_builds = selection_.get_reference_build_ids();
    check.allowed = input_.waivers.step;
    result_ = control;
    options_.uses_controls = true;
    const bool is_decided = control.decision == TestDecision::unchanged || control.decision == TestDecision::regressed;
    if (has_lab_shift && is_decided) {
      tracker_.record_lab_shift(start_segment(selection_, lab_shift));
      check.reason_code = ReasonCode::cleared_by_controls;
    }
    evaluate_candidate(check);
    return true;
  }

  // Applies the candidate's own test.
  void evaluate_candidate(Check& check) {
    const TestResult beyond = test_beyond_waivers(input_, selection_, result_, options_);
    const double waived_cost = input_.waivers.compute_waived_cost(result_.reference_level);
    const bool is_passing = result_.decision == TestDecision::unchanged;
    const bool is_waived = waived_cost > 0 && beyond.decision == TestDecision::unchanged;
    // A waiver starts a segment even if no step shows yet, or a later commit would be blamed for that step.
    if ((is_waived && result_.shift_z > -settings_.k) || (is_accepted_ && !is_passing)) {
      return accept_rise(start_segment(selection_, result_));
    }
    if (!is_passing) {
      check.size = result_.effect;
      check.size_bound = result_.effect + stats::k_confidence_z * result_.standard_error;
      check.estimate = result_.estimate;
      apply_decision(beyond, check);
      if (check.status == Status::fail) return tracker_.record_rise(start_segment(selection_, result_));
      is_pending_ = true;
      if (input_.is_gated && beyond.confounder == ReasonCode::new_tools) record_.role = MetricRecord::Role::confounded;
      if (check.reason_code == ReasonCode::machine_too_slow) record_.role = MetricRecord::Role::confounded;
    } else if (is_rise_significant(result_)) {
      tracker_.record_rise(start_segment(selection_, result_));
    } else if (is_fall_confirmed(selection_, result_)) {
      tracker_.record_fall(start_segment(selection_, result_));
    } else {
      may_be_fixed_ = may_be_fixed(result_);
      is_pending_ = !has_scanned_change_ && (may_be_fixed_ || result_.shift_z < -settings_.k);
    }
  }

  void update_levels() {
    std::vector<Sample> samples{{.entry = &candidate_.entry, .record = &record_}};
    if (!starts_segment_) samples.append_range(selection_.get_reference());
    const bool refines = state_.accepted.segment_start == state_.segment_start && samples.size() <= k_min_window_size;
    if (!refines && !state_.small_steps && !starts_segment_) return;
    const double level = state_.last_level = compute_level(samples);
    if (refines || (is_accepted_ && input_.waivers.resets_creep)) {
      state_.small_steps = {};
      return tracker_.refine_accepted_level(level);
    }
    const bool had_regression = !state_.regressions.empty();
    const double standard_error =
        result_.build_stddev * std::sqrt(1.0 / static_cast<double>(samples.size()) + 1.0 / k_min_window_size);
    tracker_.detect_creep(level, standard_error);
    if (!had_regression && !state_.regressions.empty() && window_before_.empty())
      window_before_ = history_->select_window(candidate_.metric, settings_.window, 0);
  }

  void finish_check(Resolution resolution, Check& check) const {
    const bool is_accepted =
        has_accepted_rise_ || resolution == Resolution::accepted || (resolution == Resolution::adopted && is_accepted_);
    if (state_.regressions.empty()) {
      // Time may move a level, but the build that it takes still failed.
      if (resolution == Resolution::adopted && !is_accepted) {
        check.status = Status::fail;
        check.reason_code = ReasonCode::adopted;
      } else if (is_accepted && !is_pending_) {
        if (!starts_segment_) check.estimate.reset();
        check.status = Status::pass;
        check.reason_code = input_.waivers.is_adopted ? ReasonCode::adopted : ReasonCode::accepted;
      } else if (check.status == Status::improvement && had_regressions_ &&
                 check.band->classify(check.metric, *check.value) != Direction::better) {
        check.status = Status::pass;  // It has only undone a regression.
      }
      return;
    }
    const OpenRegression& newest = state_.regressions.back();
    const bool is_opened_here = newest.change.failed_build == input_.build.id;
    if (!is_opened_here || !starts_segment_) check.estimate.reset();  // It is against the regressed level.
    check.reference_builds = (is_opened_here ? newest : state_.regressions.front()).reference_builds;
    name_open_regressions(state_, check);
    check.status = may_be_fixed_ ? Status::suspect : Status::fail;
    check.reason_code = newest.kind == OpenRegression::Kind::creep ? ReasonCode::creep : ReasonCode::regression;
    if (may_be_fixed_) check.reason_code = ReasonCode::may_be_fixed;
    if (newest.kind == OpenRegression::Kind::creep)
      check.band = create_band(check.metric, newest.change.old_level, candidate_.band.mad, settings_);
  }

  // Whether `tidemark accept` was shown this build's value, or one as bad.
  [[nodiscard]] bool is_value_accepted() const {
    const auto cost = input_.waivers.accepted_cost;
    const Metric metric = candidate_.metric;
    return cost && create_band(metric, convert_to_cost(metric, *cost), candidate_.band.mad, settings_)
                           .classify(metric, convert_to_cost(metric, candidate_.get_p75())) != Direction::worse;
  }

  const MetricInput& input_;
  const Candidate& candidate_ = input_.candidate;
  const GateSettings& settings_ = candidate_.settings;
  const MetricHistory* history_;
  std::optional<MetricHistory> resegmented_history_;  // After the scan has found a change point.
  MetricRecord& record_;
  MetricState& state_ = record_.state;
  RegressionTracker tracker_;
  bool is_accepted_ = is_value_accepted();
  bool had_regressions_ = !state_.regressions.empty();
  TestOptions options_;
  Selection selection_;
  TestResult result_;
  std::vector<WindowSample> window_before_;  // The window before a regression that opens at this build.
  bool starts_segment_ = false, has_scanned_change_ = false, has_accepted_rise_ = false;
  bool is_pending_ = false, may_be_fixed_ = false;
};

}  // namespace

Check check_base_metric(const MetricInput& input, const MetricHistory& history, MetricRecord& record,
                        std::vector<Change>& resolved) {
  return BaseMetricEvaluation(input, history, record, resolved).run();
}

}  // namespace tidemark
