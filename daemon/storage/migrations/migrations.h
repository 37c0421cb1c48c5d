#pragma once

// The only code that knows earlier formats of the database.

#include <cstddef>

#include "storage/database.h"

namespace tidemark::storage {

constexpr std::size_t k_format_version = 3;

// Migrates the facts from format `version` to k_format_version. Call it inside a transaction.
void migrate_facts(Database& db, std::size_t version);

}  // namespace tidemark::storage
