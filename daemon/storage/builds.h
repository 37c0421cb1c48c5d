#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "model/check.h"
#include "storage/database.h"
#include "storage/ids.h"

namespace tidemark::storage {

std::optional<Build> find_build(Database& db, BuildId id);
std::vector<Build> load_builds_by_name(Database& db, std::string_view name);

// Returns the builds whose SHA has the same first seven digits as `sha`, in evaluation order.
std::vector<Build> load_builds_by_sha_prefix(Database& db, std::string_view sha);

// Returns the builds for which is_same_commit() holds, in evaluation order.
std::vector<Build> load_builds_of_commit(Database& db, std::string_view sha);

// Returns the builds of a label that a run at `order` can change, in order. They include the build before its own, with
// which the run can merge it.
std::vector<Build> load_builds_from_run(Database& db, std::int64_t label_key, const RunOrder& order);

// Returns the last `max_count` builds that received a run after `run`, ordered by their last run. -1 means all.
std::vector<Build> load_builds_changed_after(Database& db, RunNumber run, std::int64_t max_count = -1);

// Returns the first `max_count` builds at or after `from`. History::branch means all branches.
std::vector<Build> load_builds_from_position(Database& db, std::string_view project, History history,
                                             const SortKey& from, int max_count);

// Returns the last `max_count` builds of a base history that have a measurement, latest first.
std::vector<Build> load_last_measured_builds(Database& db, std::string_view project, History history, int max_count);

// Returns the last `max_count` builds of all branches by time, latest first.
std::vector<Build> load_latest_builds(Database& db, std::string_view project, int max_count);

// Returns the last build of a base history before `position`, skipping batches that have only duplicates.
std::optional<Build> find_build_before(Database& db, const HistoryId& history, const SortKey& position);

// Returns a hash of the build's stored results, including the verdict of its attempt group.
std::int64_t compute_build_digest(Database& db, const Build& build);

struct EvaluatedBuild {
  Build build;
  BuildId attempt_group_id{};
  Status status = Status::broken;  // As of this attempt.

  auto tie_columns(this auto& x) { return std::tie(x.build, x.attempt_group_id, x.status); }
};

// Returns all builds of `project` in evaluation order.
std::vector<EvaluatedBuild> load_evaluated_builds(Database& db, std::string_view project);

// Returns the last base build before `build` that is of another commit and has a clean run.
std::optional<Build> find_base_build_before(Database& db, const Build& build);

// Considers only the builds that were measured at or after `since`.
std::optional<SortKey> find_first_position_on_branch(Database& db, std::string_view project, std::string_view branch,
                                                     Time since);

// For a branch build: returns the previous attempt of its commit or, without a commit, the branch's previous build
// without one.
BuildId find_previous_attempt(Database& db, const Build& build);

// Returns the position of the last build that follows `build` by find_previous_attempt(), or its own.
SortKey find_last_attempt_position(Database& db, const Build& build);

// Returns the position of the last base build whose base commit has a position time in that range.
SortKey find_last_descendant(Database& db, std::string_view project, Time from, Time until);

// Returns the builds of a label that began last at or before `run`, and first after it.
std::pair<std::optional<Build>, std::optional<Build>> find_builds_around(Database& db, std::int64_t label_key,
                                                                         RunNumber run);

// Counts the base builds of its project that arrived within `span` of `build`, among `max_count` builds on each side.
std::int64_t count_base_builds_arrived_near(Database& db, const Build& build, Duration span, std::int64_t max_count);

// Call it before a change of settings, so that a typo in base_branches cannot make retention delete base builds.
void record_base_uploads(Database& db);

// Returns the builds before `time` of branches that were never a base branch, in projects that have a base build.
std::vector<Build> load_branch_builds_before(Database& db, Time time);

std::vector<std::string> list_projects(Database& db);

void save_build(Database& db, const Build& build);

// Also deletes its measurements, values and verdict. Its history entries and accept files remain until the next
// evaluation.
void delete_build(Database& db, BuildId id);

}  // namespace tidemark::storage
