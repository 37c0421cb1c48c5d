#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "model/decision.h"
#include "storage/database.h"

namespace tidemark::storage {

// Oldest first.
std::vector<Decision> load_decisions(Database& db);

// Returns its id, which is a new one if it has none.
std::int64_t add_decision(Database& db, const Decision& decision);

// Also deletes its waivers.
void delete_decision(Database& db, const Decision& decision);

// `build` is the build in which the person saw the item.
void add_waiver(Database& db, std::int64_t decision, const Build& build, const Waiver& waiver);

// Returns the waivers of `build`, ordered by series. On a branch, they include those of its builds since
// `branch_since`.
std::vector<Waiver> load_waivers(Database& db, const Build& build, Time branch_since);

// A build that a decision's waivers apply to.
struct WaivedBuild {
  BuildId build{};
  std::string project, branch;
  Time measured;

  auto tie_columns(this auto& x) { return std::tie(x.build, x.project, x.branch, x.measured); }
};

std::vector<WaivedBuild> load_waived_builds(Database& db, std::int64_t decision);

std::set<SeriesId> load_waived_series(Database& db, std::int64_t decision);

// Returns true if a waiver identifies its series by `run`.
bool is_waiver_series_run(Database& db, RunNumber run);

}  // namespace tidemark::storage
