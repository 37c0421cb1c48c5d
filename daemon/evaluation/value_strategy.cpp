// The rule for a history file, whose values are already reduced from runs.

#include <algorithm>
#include <cmath>

#include "evaluation/test_strategy.h"

namespace tidemark {
namespace {

bool is_above_band(const Candidate& candidate, double cost) {
  return candidate.band.classify(candidate.metric, convert_to_cost(candidate.metric, cost)) == Direction::worse;
}

// Whether `head` and the candidate are k_max_attempts consecutive values above the band.
bool is_lasting_rise(const Candidate& candidate, std::span<const Sample> head) {
  return head.size() + 1 >= k_max_attempts && is_above_band(candidate, candidate.get_p75()) &&
         std::ranges::all_of(head, [&](const Sample& sample) { return is_above_band(candidate, sample.record->p75); });
}

// Whether every earlier value is near the band's median.
bool is_quiet(const Candidate& candidate, std::span<const Sample> pool) {
  const double median = convert_to_cost(candidate.metric, candidate.band.median);
  return std::ranges::all_of(pool, [&](const Sample& sample) {
    return std::abs(sample.record->p75 - median) <= k_quiet_share * candidate.band.half_width;
  });
}

// A value above the band never passes, as in `gate --history`. It fails at once in a quiet series, and in any other
// once it is significant or has lasted.
class ValueStrategy final : public TestStrategy {
 public:
  [[nodiscard]] TestResult test_shift(const Candidate& candidate, const Selection& selection,
                                      const TestOptions& options) const override {
    TestResult result = get_statistical_strategy().test_shift(candidate, selection, options);
    if (result.decision == TestDecision::regressed || !is_above_band(candidate, candidate.get_p75())) return result;
    TestResult band_result = get_band_strategy().test_shift(candidate, selection, options);
    if (band_result.decision != TestDecision::regressed) return result;
    if (selection.head.empty() ? is_quiet(candidate, selection.pool) : is_lasting_rise(candidate, selection.head))
      return band_result;
    if (selection.head.empty()) result.decision = TestDecision::continue_sampling;
    return result;
  }

  [[nodiscard]] std::size_t find_shifted_count(const Candidate& candidate, const MetricHistory& history,
                                               const TestResult& result) const override {
    if (is_lasting_rise(candidate, history.get_pending())) return history.get_pending().size();
    return get_statistical_strategy().find_shifted_count(candidate, history, result);
  }

  [[nodiscard]] TestDecision test_budget(const Candidate& candidate, const Selection& selection,
                                         double budget_cost) const override {
    return get_band_strategy().test_budget(candidate, selection, budget_cost);
  }

  [[nodiscard]] bool checks_base_commits() const override { return true; }
};

}  // namespace

const TestStrategy& get_value_strategy(const GateSettings& settings) {
  static const ValueStrategy k_strategy;
  return settings.rule == Rule::plain ? get_band_strategy() : k_strategy;
}

}  // namespace tidemark
