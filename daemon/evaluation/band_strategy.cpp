#include <algorithm>
#include <cmath>
#include <limits>

#include "evaluation/band.h"
#include "evaluation/test_strategy.h"

namespace tidemark {
namespace {

class BandStrategy final : public TestStrategy {
 public:
  [[nodiscard]] TestResult test_shift(const Candidate& candidate, const Selection& selection,
                                      const TestOptions& options) const override {
    const Metric metric = candidate.metric;
    const auto reference = selection.get_reference();
    if (reference.empty() || reference.front().record->state.build_count < k_min_window_size) return {};
    // While a regression is open, the band lies around the level where the base stands.
    const bool is_at_accepted_level =
        reference.front().record->state.regressions.empty() && reference.front().record->state.pending_count == 0;
    const double level =
        is_at_accepted_level ? convert_to_cost(metric, candidate.band.median) : compute_level(reference);
    const double null_level = level + options.waived_cost;
    const Band band = create_band(metric, convert_to_cost(metric, null_level), candidate.band.mad, candidate.settings);
    const Direction direction = band.classify(metric, convert_to_cost(metric, candidate.get_p75()));
    const double effect = candidate.get_p75() - null_level;
    const bool is_outside = direction != Direction::inside;
    return {.decision = direction == Direction::worse ? TestDecision::regressed : TestDecision::unchanged,
            .reference_level = level,
            .threshold = is_outside ? band.half_width : std::max(band.half_width, std::abs(effect)),
            .effect = effect,
            .shift_z = is_outside ? std::copysign(std::numeric_limits<double>::infinity(), effect) : 0};
  }

  [[nodiscard]] std::size_t find_shifted_count(const Candidate& /*candidate*/, const MetricHistory& history,
                                               const TestResult& result) const override {
    return result.shift_z < 0 ? history.get_pending().size() : 0;
  }

  [[nodiscard]] TestDecision test_budget(const Candidate& candidate, const Selection& /*selection*/,
                                         double budget_cost) const override {
    return candidate.get_p75() > budget_cost ? TestDecision::regressed : TestDecision::unchanged;
  }

  [[nodiscard]] bool checks_base_commits() const override { return false; }
};

}  // namespace

const TestStrategy& get_band_strategy() {
  static const BandStrategy k_strategy;
  return k_strategy;
}

}  // namespace tidemark
