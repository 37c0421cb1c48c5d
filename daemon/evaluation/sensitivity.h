#pragma once

#include <optional>

#include "evaluation/history_entry.h"
#include "settings/settings.h"

namespace tidemark {

// The smallest regression that half of all trials would fail by the last attempt, with the usual count of runs and with
// twice as many.
struct Sensitivity {
  double level = 0, min_effect = 0, min_effect_with_double_runs = 0;
  int run_count = 0;

  [[nodiscard]] bool benefits_from_more_runs() const { return min_effect_with_double_runs < 0.9 * min_effect; }
  bool operator==(const Sensitivity&) const = default;
};

// `band` is that of the metric's window after the first of `ancestors`. `rejection_z` is the boundary of its checks.
Sensitivity compute_sensitivity(Ancestors ancestors, Metric metric, const Band& band, double rejection_z,
                                const GateSettings& settings);

}  // namespace tidemark
