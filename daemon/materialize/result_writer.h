#pragma once

#include <cstddef>
#include <span>

#include "materialize/dirty_set.h"
#include "model/decision.h"
#include "settings/settings.h"

namespace tidemark {

// Evaluates what is dirty, and stores what has changed. Returns how much work that was, counted in series of builds.
std::size_t write_results(storage::Database& db, const GateSettings& settings, std::span<const Decision> decisions,
                          const DirtySet& dirty);

}  // namespace tidemark
