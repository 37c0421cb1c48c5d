#include "evaluation/branch_check.h"

#include <algorithm>
#include <cmath>

#include "stats/best_split.h"
#include "stats/boundaries.h"

namespace tidemark {
namespace {

// Returns the latest base builds if they may be as slow as the candidate, and else nothing. They are the pending ones,
// or those that passed although they lean upward.
std::span<const Sample> find_unsettled_builds(const MetricInput& input, const MetricHistory& history,
                                              const TestResult& result) {
  auto head = history.get_pending();
  if (const auto segment = history.get_segment(); head.empty() && segment.size() > 1) {
    std::vector<double> levels;
    for (const Sample& sample : segment) levels.push_back(sample.record->get_level());
    const auto split = stats::find_best_split(levels, result.reference_level, result.effect, result.build_stddev);
    if (split.z_score > stats::k_confidence_z) head = segment.first(split.head_size);
  }
  if (head.empty()) return {};
  // Only the benchmark shows more work of every kind, so the estimates of the head tell nothing of that.
  if (result.is_work_increase) return history.get_pending();
  const double head_effect =
      std::ranges::fold_left(head, 0.0,
                             [](double sum, const Sample& sample) { return sum + sample.record->own_shift; }) /
      static_cast<double>(head.size());
  const double standard_error =
      result.build_stddev * std::sqrt(1.0 / static_cast<double>(head.size()) + 1.0 / input.candidate.count_attempts());
  const bool is_as_slow =
      head_effect > k_unsettled_share * result.effect &&
      result.effect - head_effect < std::max(result.threshold, stats::k_confidence_z * standard_error);
  return is_as_slow ? head : std::span<const Sample>();
}

void apply_base_confounders(const MetricInput& input, const MetricHistory& history, const TestResult& result,
                            Check& check) {
  if (check.status != Status::fail || input.has_controls || !input.strategy.checks_base_commits()) return;
  if (!input.is_base_measured || history.get_samples().front().entry != input.ancestors.front()) {
    check.status = Status::broken;
    check.reason_code = ReasonCode::unmeasured_base;
  } else if (const auto head = find_unsettled_builds(input, history, result); !head.empty()) {
    check.status = Status::broken;
    check.reason_code = ReasonCode::base_unsettled;
    check.culprits = {
        {.first_build = head.back().entry->first_build_id, .last_good_build = check.reference_builds.front()}};
  }
}

}  // namespace

Check check_branch_metric(const MetricInput& input, const MetricHistory& history, const MetricState& base_state) {
  const Candidate& candidate = input.candidate;
  const Selection selection = history.select(0, candidate.settings.window);
  if (selection.reference_count == 0 && !input.has_controls) return check_without_reference(input, base_state);

  const TestOptions options{.uses_controls = input.has_controls};
  TestResult result = input.strategy.test_shift(candidate, selection, options);
  discount_base_steps(input, history, result);
  Check check = create_passing_check(input, history, result);
  check.reference_builds = selection.get_reference_build_ids();
  check.allowed = input.waivers.step;
  if (result.decision != TestDecision::unchanged) {
    check.status = Status::pass;
    check.reason_code = ReasonCode::accepted;
    apply_decision(test_beyond_waivers(input, selection, result, options), check);
    apply_base_confounders(input, history, result, check);
  } else if (!base_state.regressions.empty()) {
    check.reason_code = ReasonCode::none;
    if (-result.effect > sum_open_sizes(base_state) / 2) return check;
    check.status = Status::inherited;
    check.estimate.reset();
    check.reference_builds = base_state.regressions.front().reference_builds;
    name_open_regressions(base_state, check);
  }
  return check;
}

std::size_t count_settling_successors(const HistoryEntry& base, std::span<const HistoryEntry> successors,
                                      std::size_t metric_index) {
  const MetricState& base_state = base.metrics[metric_index].state;
  if (base_state.pending_count == 0) return 0;
  const HistoryEntry* parent = &base;
  for (std::size_t count = 1; const HistoryEntry& successor : successors) {
    if (successor.base_time && *successor.base_time < parent->get_position_time()) break;
    const MetricState& state = successor.metrics[metric_index].state;
    if (state.pending_count == 0) {
      const bool starts_after_base =
          std::ranges::contains(successors, state.segment_start, &HistoryEntry::first_build_id);
      return starts_after_base ? 0 : count;
    }
    parent = &successor;
    ++count;
  }
  return 0;
}

}  // namespace tidemark
