#pragma once

#include <optional>
#include <span>

#include "evaluation/history_entry.h"
#include "settings/settings.h"

namespace tidemark {

// Returns the smallest difference from `value` that can fail. It is 0 under the plain rule.
double compute_threshold(Metric metric, double value, const GateSettings& settings);

// Returns `median` ± max(k · `mad`, threshold).
Band create_band(Metric metric, double median, double mad, const GateSettings& settings);

// A window of fewer than k_min_window_size values has at least the MAD of `earlier_band`, and an empty one is that
// band.
Band compute_window_band(Metric metric, std::span<const WindowSample> window, const Band& earlier_band,
                         const GateSettings& settings);

}  // namespace tidemark
