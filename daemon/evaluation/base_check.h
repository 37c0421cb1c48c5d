#pragma once

// The check of one metric of a base build, which also records change points.

#include <vector>

#include "evaluation/metric_check.h"

namespace tidemark {

// `record` is the candidate's, and holds the state of its base commit; this updates it. `history` is of that state.
// The changes that end at the build are appended to `resolved`.
Check check_base_metric(const MetricInput& input, const MetricHistory& history, MetricRecord& record,
                        std::vector<Change>& resolved);

}  // namespace tidemark
