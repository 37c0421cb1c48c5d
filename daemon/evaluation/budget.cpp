#include "evaluation/budget.h"

#include <algorithm>

namespace tidemark {

void apply_budget(const MetricInput& input, const MetricHistory& history, double budget, Check& check) {
  const Candidate& candidate = input.candidate;
  const double budget_cost = convert_to_cost(candidate.metric, budget);
  if (candidate.get_p75() <= budget_cost) return;

  // On the base branch the builds before it that were over the budget too are more evidence, as retries would be.
  const auto samples = history.get_samples();
  const auto is_over = [&](const Sample& sample) { return sample.record->p75 > budget_cost; };
  const auto over_count = static_cast<std::size_t>(std::ranges::find_if_not(samples, is_over) - samples.begin());
  const std::size_t head_size = input.build.is_base() ? std::min<std::size_t>(over_count, k_max_attempts - 1) : 0;
  Selection selection = history.select(head_size, candidate.settings.window);
  if (selection.reference_count == 0) selection.pool = {};
  const TestDecision decision = input.strategy.test_budget(candidate, selection, budget_cost);
  if (decision == TestDecision::unchanged) return;

  const bool is_inherited = !input.build.is_base() && selection.reference_count > 0 &&
                            (over_count > 0 || compute_level(selection.get_reference()) > budget_cost) &&
                            input.strategy.test_shift(candidate, selection, {}).decision != TestDecision::regressed;
  const Status status = decision == TestDecision::regressed ? Status::fail : Status::suspect;
  check.status = std::min(check.status, is_inherited ? Status::inherited : status);
  check.exceeded_budget = budget;
}

}  // namespace tidemark
