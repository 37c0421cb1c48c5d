#include "labeling/duplicates.h"

#include <algorithm>
#include <set>

#include "model/commit.h"

namespace tidemark {
namespace {

// The lowest rank owns the run, so a run in a staging directory belongs to the directory that it is renamed to.
int rank_owner(const Label* label) {
  if (has_commit(*label)) return 0;
  if (label->sha) return 3;
  return label->history == History::branch ? 2 : 1;
}

}  // namespace

std::vector<std::string> find_duplicate_reasons(std::span<const Label* const> occurrences,
                                                const std::optional<std::string>& pruned_owner) {
  if (occurrences.empty()) return {};
  const Label pruned_label{.sha = pruned_owner};
  const Label& owner = pruned_owner ? pruned_label : **std::ranges::min_element(occurrences, {}, rank_owner);
  std::set<HistoryId> counted_in;
  std::vector<std::string> reasons;
  for (const Label* occurrence : occurrences) {
    const bool is_owners = has_commit(owner) ? has_commit(*occurrence) && is_same_commit(*occurrence->sha, *owner.sha)
                                             : compute_label_key(*occurrence) == compute_label_key(owner);
    if (!is_owners) {
      reasons.push_back(has_commit(owner) ? "this run already counts for commit " + shorten_sha(*owner.sha)
                                          : "this run already counts for another build");
    } else {
      const bool is_first = counted_in.insert(HistoryId::create(*occurrence)).second;
      reasons.emplace_back(is_first ? "" : k_same_run_reason);
    }
  }
  return reasons;
}

}  // namespace tidemark
