#pragma once

#include "storage/database.h"

namespace tidemark::storage {

// Call it inside a transaction.
void migrate_to_format_2(Database& db);

}  // namespace tidemark::storage
