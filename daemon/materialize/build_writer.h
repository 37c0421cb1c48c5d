#pragma once

#include <vector>

#include "materialize/build_assembler.h"
#include "materialize/dirty_set.h"

namespace tidemark {

// Replaces `old_builds` and their measurements by the `planned` ones, and marks the differences in `dirty`.
void replace_builds(storage::Database& db, const std::vector<Build>& old_builds, std::vector<PlannedBuild>& planned,
                    DirtySet& dirty);

}  // namespace tidemark
