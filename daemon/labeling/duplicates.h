#pragma once

#include <span>
#include <string>
#include <vector>

#include "labeling/labeler.h"

namespace tidemark {

// The reason for a second file of the same run, such as the HTML beside a JSON report. Output omits it.
constexpr std::string_view k_same_run_reason = "another file holds the same run";

// `occurrences` are the labels of one run's copies, in order of arrival. Returns for each why it is a duplicate, or "".
// The run belongs to the first commit that had it, and counts once in each history of that commit. `pruned_owner` is
// the SHA, or "", of an earlier copy that has been pruned.
std::vector<std::string> find_duplicate_reasons(std::span<const Label* const> occurrences,
                                                const std::optional<std::string>& pruned_owner);

}  // namespace tidemark
