#pragma once

// A baseline snapshot is a small database that evaluates new builds as its source would. It holds each base history's
// entries up to a few builds ago, and those last builds in full.

#include "materialize/materializer.h"

namespace tidemark {

// Fills the new database `copy` with a snapshot of the materializer's database.
void fill_snapshot(const Materializer& materializer, storage::Database& copy);

}  // namespace tidemark
