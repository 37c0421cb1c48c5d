#pragma once

#include <span>

#include "evaluation/metric_check.h"
#include "evaluation/series_input.h"

namespace tidemark {

// `command_waivers` are those of all pooled attempts.
MetricWaivers collect_metric_waivers(const SeriesInput& input, std::span<const Waiver> command_waivers, Metric metric);

}  // namespace tidemark
