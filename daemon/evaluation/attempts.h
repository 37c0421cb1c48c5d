#pragma once

// Pools the attempts at one series of one commit into a HistoryEntry.

#include "evaluation/history_entry.h"
#include "settings/settings.h"

namespace tidemark {

// Whether `build` is a retry of `previous`, the last entry of its series in its base history.
bool is_retry_on_base(const HistoryEntry& previous, const Build& build);

// Returns an entry with the runs of `measurement`, after those of the last attempts of `earlier` if that is not null.
// Its metrics have only their P75. Unless `is_usable`, the measurement's runs are counted and not kept.
HistoryEntry pool_attempts(const HistoryEntry* earlier, const Build& build, const Measurement& measurement,
                           bool is_usable, int usual_run_count, const GateSettings& settings);

// Returns the median size of the latest jobs, or that of `earlier`, an attempt before the candidate, or 0.
int compute_usual_run_count(Ancestors ancestors, const HistoryEntry* earlier);

}  // namespace tidemark
