#pragma once

#include <optional>
#include <span>

#include "model/measurement.h"

namespace tidemark {

// Returns std::nullopt if no run has the metric.
std::optional<SummaryStatistics> summarize_metric(Metric metric, std::span<const CleanRun> runs);

}  // namespace tidemark
