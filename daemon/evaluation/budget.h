#pragma once

#include "evaluation/metric_check.h"

namespace tidemark {

// Makes `check` fail if the candidate is significantly over `budget`, a value of its metric. A branch that is no worse
// than a base that is over it too only inherits that. `history` is of the base commit.
void apply_budget(const MetricInput& input, const MetricHistory& history, double budget, Check& check);

}  // namespace tidemark
