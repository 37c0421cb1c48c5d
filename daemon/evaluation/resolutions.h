#pragma once

#include <vector>

#include "evaluation/history_entry.h"

namespace tidemark {

// An entry is evaluated from its base commit's state, but people have seen the state of `previous`: an earlier attempt,
// or the tip that a force push has replaced. This makes `entry` and `resolved` tell what has changed since then: a
// regression keeps the build that first failed for it, a change ends once, and one that has vanished is fixed.
void reconcile_resolutions(const HistoryEntry* previous, BuildId build_id, HistoryEntry& entry,
                           std::vector<Change>& resolved);

}  // namespace tidemark
