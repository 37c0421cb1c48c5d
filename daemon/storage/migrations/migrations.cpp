#include "storage/migrations/migrations.h"

#include <array>

#include "storage/migrations/format_2.h"

namespace tidemark::storage {
namespace {

void migrate_to_format_3(Database& db) {
  db.run_script(
#include "migration_3.inc"
  );
}

constexpr std::array k_migrations = {migrate_to_format_2, migrate_to_format_3};
static_assert(k_migrations.size() + 1 == k_format_version);

}  // namespace

void migrate_facts(Database& db, std::size_t version) {
  for (; version < k_format_version; ++version) k_migrations.at(version - 1)(db);
}

}  // namespace tidemark::storage
