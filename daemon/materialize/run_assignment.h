#pragma once

#include <span>

#include "materialize/dirty_set.h"
#include "model/decision.h"
#include "settings/settings.h"

namespace tidemark {

// Assigns a build, series and outcome to every new or stale run, and rewrites the affected builds and measurements.
// Returns the number of runs processed.
std::size_t assign_runs(storage::Database& db, const AssignmentSettings& settings, std::span<const Decision> decisions,
                        DirtySet& dirty);

}  // namespace tidemark
