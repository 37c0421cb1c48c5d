#pragma once

// Why a measurement of a series has no value to trust, and why its control runs are refused.

#include "evaluation/series_input.h"

namespace tidemark {

// Returns the reason why the runs themselves cannot be used, or ReasonCode::none. `run_counts` are those of the pooled
// attempts, this one last.
ReasonCode find_run_fault(const Measurement& measurement, std::span<const RunCounts> run_counts,
                          const GateSettings& settings);

// Whether a quarter of the runs timed out for the second time, or at the last attempt.
bool have_timeouts_lasted(std::span<const RunCounts> run_counts, bool follows_timeouts);

// Whether the page redirects elsewhere than in `base`.
bool has_new_redirect(const Measurement& measurement, const SeriesState& base);

// An empty page is fast too, so a fall of both bytes and LCP by more than half is not taken on trust.
bool may_be_empty(const SeriesInput& input, const GateSettings& settings);

// `candidate` has the pooled runs and control runs.
ControlUse validate_controls(const SeriesInput& input, const HistoryEntry& candidate, const GateSettings& settings);

}  // namespace tidemark
