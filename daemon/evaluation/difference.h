#pragma once

// Compares any two builds by the gate's test.

#include <array>
#include <span>
#include <string_view>

#include "evaluation/history_entry.h"
#include "settings/settings.h"

namespace tidemark {

enum class Difference : std::uint8_t { noise, unclear, worse, better };

constexpr auto get_names(Difference /*unused*/) {
  return std::to_array<std::string_view>({"noise", "unclear", "worse", "better"});
}

// Tests whether the runs `after` differ from the runs `before`, as one attempt with control runs. Both must have the
// metric. `ancestors`, which may be empty, supply the noise pool. Any difference within the threshold is noise.
Difference classify_difference(std::span<const CleanRun> before, std::span<const CleanRun> after, Metric metric,
                               Ancestors ancestors, const GateSettings& settings);

bool exceeds_threshold(Metric metric, double before, double after, const GateSettings& settings);

}  // namespace tidemark
