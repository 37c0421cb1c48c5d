#pragma once

// The evaluation of one series of one build. Every check, in the daemon and in `replay`, is made here.

#include "evaluation/series_input.h"

namespace tidemark {

SeriesEvaluation evaluate_series(const SeriesInput& input, const GateSettings& settings);

// Returns the boundary of each check of a build of `series_count` series. The count is rounded up to a power of two, so
// that one more page seldom changes the other pages' checks.
double compute_check_rejection_z(std::size_t series_count, const GateSettings& settings);

}  // namespace tidemark
