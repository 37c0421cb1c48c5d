#pragma once

// The check of one metric of a build that is not on the base branch.

#include "evaluation/metric_check.h"

namespace tidemark {

// `history` is that of `input.ancestors`, whose first entry has `base_state`.
Check check_branch_metric(const MetricInput& input, const MetricHistory& history, const MetricState& base_state);

// A later commit may have shown that a shift which was pending at the base commit is real. `successors` are the entries
// after the base commit, oldest first. Returns how many of them share its level, and then count as its ancestors.
std::size_t count_settling_successors(const HistoryEntry& base, std::span<const HistoryEntry> successors,
                                      std::size_t metric_index);

}  // namespace tidemark
