#pragma once

// Each function writes a consistent single-file database, and replaces `file` only after that is synced to disk.

#include <filesystem>

#include "materialize/materializer.h"

namespace tidemark {

// Writes a full backup. It also works on a database that has not been upgraded.
void export_database(storage::Database& db, const std::filesystem::path& file);

// Writes a baseline snapshot; see history/snapshot.h.
void export_snapshot(const Materializer& materializer, const std::filesystem::path& file);

}  // namespace tidemark
