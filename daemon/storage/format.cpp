#include "storage/format.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <string>
#include <string_view>
#include <tuple>

#include "storage/meta.h"
#include "storage/migrations/migrations.h"

namespace tidemark::storage {
namespace {

constexpr const char* k_facts =
#include "facts.inc"
    ;
constexpr const char* k_derived =
#include "derived.inc"
    ;
constexpr const char* k_views =
#include "views.inc"
    ;

std::size_t read_format_version(Database& db) { return db.load_or_default<std::size_t>("PRAGMA user_version"); }

// Drops only the objects that `script` creates, so users' own tables and views remain.
void drop_objects_of_script(Database& db, std::string_view script) {
  static const re2::RE2 k_creation(R"(CREATE (TABLE|VIEW) (\w+))");
  re2::StringPiece rest(script.data(), script.size());
  for (std::string kind, name; re2::RE2::FindAndConsume(&rest, k_creation, &kind, &name);) {
    db.run_script(fmt::format("DROP {} IF EXISTS {}", kind, name));
  }
}

}  // namespace

Format inspect_format(Database& db) {
  const auto [application, version, objects] = db.load_or_default<std::tuple<int, std::size_t, int>>(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
      " FROM pragma_application_id, pragma_user_version");
  if (application == 0 && version == 0 && objects == 0) return Format::empty;
  if (application != k_application_id || version == 0) {
    throw Error("{} is not a tidemark database and was left as it is; name another with --db", db.get_path());
  }
  if (version > k_format_version) {
    throw Error("{} was written by a newer tidemark (format {}; this one knows {}); upgrade tidemark", db.get_path(),
                version, k_format_version);
  }
  const int rules = k_rules.find(db).value_or(1);
  if (version == k_format_version && rules == k_rules_version) return Format::current;
  // A snapshot has no runs to evaluate again, and would pass every build once its derived tables were emptied.
  if (k_is_snapshot.get(db)) {
    throw Error(
        "{} is a baseline copy of format {} and rules {}, and this tidemark reads only format {} and rules {}; "
        "use the same version of tidemark here and where the copy is exported",
        db.get_path(), version, rules, k_format_version, k_rules_version);
  }
  return Format::outdated;
}

void upgrade(Database& db) {
  const Format format = inspect_format(db);  // Another process may have upgraded it.
  if (format == Format::current) return;
  if (format == Format::empty) {
    db.run_script(k_facts);
    db.run_script(k_derived);
  } else {
    drop_objects_of_script(db, k_views);
    migrate_facts(db, read_format_version(db));
    reset_derived_tables(db);
  }
  db.run_script(k_views);
  k_rules.set(db, k_rules_version);
  db.run_script(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", k_application_id, k_format_version));
}

void reset_derived_tables(Database& db) {
  drop_objects_of_script(db, k_derived);
  db.run_script(k_derived);
  k_last_assigned_run.set(db, 0);
}

}  // namespace tidemark::storage
