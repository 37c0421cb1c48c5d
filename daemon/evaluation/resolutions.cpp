#include "evaluation/resolutions.h"

#include <algorithm>

namespace tidemark {
namespace {

auto match_change(const Change& change) {
  return [&](const Change& other) {
    return other.metric == change.metric && other.direction == change.direction &&
           other.first_build == change.first_build;
  };
}

}  // namespace

void reconcile_resolutions(const HistoryEntry* previous, BuildId build_id, HistoryEntry& entry,
                           std::vector<Change>& resolved) {
  if (previous != nullptr && previous->first_build_id == entry.first_build_id) {
    entry.resolved = previous->resolved;
    std::erase_if(resolved,
                  [&](const Change& change) { return std::ranges::any_of(entry.resolved, match_change(change)); });
  }
  for (std::size_t index = 0; previous != nullptr && index < entry.metrics.size(); ++index) {
    auto& open = entry.metrics[index].state.regressions;
    for (const OpenRegression& old : previous->metrics[index].state.regressions) {
      const auto still_open = std::ranges::find_if(open, match_change(old.change), &OpenRegression::change);
      const auto ended = std::ranges::find_if(resolved, match_change(old.change));
      if (still_open != open.end()) {
        still_open->change.failed_build = old.change.failed_build;
      } else if (ended != resolved.end()) {
        ended->failed_build = old.change.failed_build;
      } else {
        resolved.push_back(old.change.resolve(Resolution::fixed, build_id));
      }
    }
  }
  entry.resolved.append_range(resolved);
}

}  // namespace tidemark
