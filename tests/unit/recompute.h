#pragma once

// Compares what is stored with a full recompute.

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <string>
#include <vector>

#include "catch.h"
#include "materialize/materializer.h"
#include "storage/format.h"

namespace tidemark {

// Every row of every view that is derived.
inline std::vector<std::string> load_derived_rows(storage::Database& db) {
  std::vector<std::string> rows;
  for (const char* view : {"runs", "builds", "build_metrics", "checks", "windows", "window_samples", "regressions",
                           "drift", "decisions"}) {
    const auto columns = db.load_all<std::string>("SELECT 'quote(' || name || ')' FROM pragma_table_info(?)", view);
    const auto sql = fmt::format("SELECT '{0} ' || {1} FROM {0}", view, fmt::join(columns, " || ' ' || "));
    rows.append_range(db.load_all<std::string>(sql) | std::views::as_rvalue);
  }
  std::ranges::sort(rows);
  return rows;
}

inline std::vector<std::string> load_recomputed_rows(storage::Database& db) {
  const auto temporary = db.create_temporary_copy();
  storage::Database& copy = *temporary;
  Materializer materializer(copy);
  materializer.write([&] {
    storage::reset_derived_tables(copy);
    materializer.materialize();
  });
  return load_derived_rows(copy);
}

inline void require_invariant(storage::Database& db) {
  const auto stored = load_derived_rows(db);
  const auto recomputed = load_recomputed_rows(db);
  std::vector<std::string> differing;
  std::ranges::set_symmetric_difference(stored, recomputed, std::back_inserter(differing));
  for (const std::string& row : differing) {
    UNSCOPED_INFO((std::ranges::binary_search(stored, row) ? "stored:     " : "recomputed: ") << row);
  }
  REQUIRE(differing.empty());
}

}  // namespace tidemark
