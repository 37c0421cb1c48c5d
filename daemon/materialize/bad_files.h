#pragma once

// A bad file has no run from which to label it, so it belongs to the build that arrived closest in time.

#include <cstdint>

#include "materialize/dirty_set.h"
#include "settings/settings.h"

namespace tidemark {

// Returns a key that is equal for `build` and every bad file that it could own.
std::int64_t compute_owner_key(const Build& build);

// Reassigns the bad files of changed uploads and builds, and marks the builds that gain or lose one.
void match_bad_files(storage::Database& db, const AssignmentSettings& settings, DirtySet& dirty);

}  // namespace tidemark
