#pragma once

#include <vector>

#include "materialize/build_assembler.h"

namespace tidemark {

// A stripped URL component becomes a discriminator, in every build, once it has recurred beside another on the base
// branch. A port or token that changes with each job never does. Replaces the candidates of `old_builds` by those of
// `planned`. Returns true if a page's name has changed; its runs are then stale.
bool update_discriminators(storage::Database& db, const std::vector<Build>& old_builds,
                           const std::vector<PlannedBuild>& planned);

}  // namespace tidemark
