#pragma once

// Retention: the only code that deletes users' data without a command.

#include <cstdint>
#include <string>
#include <vector>

#include "materialize/materializer.h"

namespace tidemark {

struct PruneResult {
  bool is_dry_run = false, is_enabled = false;
  bool is_drop_directory_unconfirmed = false;  // It was ingested only once, as a backfill would be.
  std::vector<std::string> files;
  std::int64_t byte_count = 0, build_count = 0, run_count = 0;
  std::vector<std::string> failures;  // Files that could not be deleted, each with the cause.
};

// Applies the retention settings once. Deletes old dropped files that are fully stored and unchanged, and old branch
// builds. Run identities and decisions are kept.
PruneResult prune_expired(Materializer& materializer, bool dry_run);

}  // namespace tidemark
