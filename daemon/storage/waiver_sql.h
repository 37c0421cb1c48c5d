#pragma once

// SQL fragments for the `_allowance` table, which stores waivers. They refer to it as `a`.

#include <string>
#include <string_view>

namespace tidemark::storage::waiver_sql {

constexpr std::string_view k_columns =
    "decision_id, build_run, series_run, project, page, lab, branch, measured, what, metric, value, size, target, "
    "is_absolute, resets_creep";

// The id of the waiver's build. A snapshot has no runs, but a build's id is the number of its first run.
constexpr std::string_view k_build =
    "coalesce((SELECT build_id FROM _run_assignment WHERE run_id = build_run), build_run)";

// True for the waivers of the build whose id is ?1 and whose last run is ?2.
inline const std::string k_is_of_build = "build_run BETWEEN ?1 AND ?2 AND " + std::string(k_build) + " = ?1";

// The id of the waiver's series.
constexpr std::string_view k_series =
    "coalesce((SELECT series_id FROM _run_assignment WHERE run_id = series_run),"
    " (SELECT id FROM _series WHERE page = a.page AND project = a.project AND lab = a.lab))";

}  // namespace tidemark::storage::waiver_sql
