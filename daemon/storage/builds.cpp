#include "storage/builds.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "model/commit.h"
#include "util/hash.h"

namespace tidemark::storage {

template <>
struct Columns<Build> {
  static auto tie(auto& x) {
    return std::tie(x.id, x.label_key, x.is_from_snapshot, x.name, x.project, x.branch, x.history, x.sha,
                    x.branch_is_directory, x.stated_time, x.time, x.measured, x.first_attempt_id, x.position_time,
                    x.position, x.metadata_hash, x.base_sha, x.base_time, x.start.done, x.start.time, x.start.run,
                    x.is_one_run_group, x.url, x.release, x.run_count, x.clean_run_count, x.duplicate_count,
                    x.control_run_count, x.last_run, x.first_arrival, x.last_arrival);
  }
};

namespace {

constexpr std::string_view k_build_columns =
    "id, label_key, is_from_snapshot, name, project, branch, history, sha, branch_is_directory, stated_time, time, "
    "measured, "
    "first_attempt_id,"
    " position_time, position, metadata_hash, base_sha, base_time, start_done, start_time, start_run, "
    "is_one_run_group, url,"
    " release, run_count, clean_run_count, duplicate_count, control_run_count, last_run, first_arrival, last_arrival";

constexpr std::string_view k_is_shown = "(sha IS NOT NULL OR run_count > duplicate_count)";

const std::string k_builds = fmt::format("SELECT {} FROM _build b ", k_build_columns);

}  // namespace

std::optional<Build> find_build(Database& db, BuildId id) {
  return db.find_first<Build>(k_builds + "WHERE id = ?", id);
}

std::vector<Build> load_builds_by_name(Database& db, std::string_view name) {
  return db.load_all<Build>(k_builds + "WHERE name = ?", name);
}

std::vector<Build> load_builds_by_sha_prefix(Database& db, std::string_view sha) {
  return db.load_all<Build>(k_builds + "WHERE sha >= ?1 AND sha < ?1 || 'g' ORDER BY position", shorten_sha(sha));
}

std::vector<Build> load_builds_of_commit(Database& db, std::string_view sha) {
  auto builds = load_builds_by_sha_prefix(db, sha);
  std::erase_if(builds, [&](const Build& build) { return !is_same_commit(*build.sha, sha); });
  return builds;
}

std::vector<Build> load_builds_from_run(Database& db, std::int64_t label_key, const RunOrder& order) {
  using Start = std::tuple<DoneNumber, Time, RunNumber>;
  const auto start = db.find_first<Start>(
      "SELECT start_done, start_time, start_run FROM _build WHERE label_key = ?"
      " AND (start_done, start_time, start_run) < (?, ?, ?)"
      " ORDER BY start_done DESC, start_time DESC, start_run DESC LIMIT 1 OFFSET 1",
      label_key, order.done, order.time, order.run);
  return db.load_all<Build>(k_builds +
                                "WHERE label_key = ? AND (start_done, start_time, start_run) >= (?, ?, ?)"
                                " ORDER BY start_done, start_time, start_run",
                            label_key, start.value_or(Start(-1, Time(), 0)));
}

std::vector<Build> load_builds_changed_after(Database& db, RunNumber run, std::int64_t max_count) {
  auto builds = db.load_all<Build>(k_builds + "WHERE last_run > ? ORDER BY last_run DESC LIMIT ?", run, max_count);
  std::ranges::reverse(builds);
  return builds;
}

std::vector<Build> load_builds_from_position(Database& db, std::string_view project, History history,
                                             const SortKey& from, int max_count) {
  // Without the plus, SQLite would compile the statement again for each history, in case a partial index fits it.
  return db.load_all<Build>(k_builds + "WHERE project = ? AND history = +? AND position >= ? ORDER BY position LIMIT ?",
                            project, history, from, max_count);
}

std::vector<Build> load_last_measured_builds(Database& db, std::string_view project, History history, int max_count) {
  return db.load_all<Build>(
      k_builds +
          "WHERE project = ? AND history = ? AND EXISTS"
          " (SELECT 1 FROM _series_measurement WHERE build_id = b.id AND digest != 0) ORDER BY position DESC LIMIT ?",
      project, history, max_count);
}

std::vector<Build> load_latest_builds(Database& db, std::string_view project, int max_count) {
  return db.load_all<Build>(fmt::format("{}WHERE project = ? AND {} ORDER BY time DESC LIMIT ?", k_builds, k_is_shown),
                            project, max_count);
}

std::optional<Build> find_build_before(Database& db, const HistoryId& history, const SortKey& position) {
  return db.find_first<Build>(
      fmt::format("{}WHERE project = ? AND history = ? AND position < ? AND {} ORDER BY position DESC", k_builds,
                  k_is_shown),
      history.project, history.kind, position);
}

std::int64_t compute_build_digest(Database& db, const Build& build) {
  Hash digest;
  digest.add(build.name, build.branch, build.time, build.base_sha, build.url, build.release, build.run_count,
             build.clean_run_count);
  using Row = std::pair<std::int64_t, Blob>;
  db.for_each_row<Row>(
      [&](const Row& row) { digest.add(row.first, row.second.bytes); },
      "SELECT (SELECT sum(digest >> 24) FROM _history_entry WHERE build_id = v.build_id), verdict FROM _verdict v"
      " WHERE attempt_group_id = (SELECT attempt_group_id FROM _verdict WHERE build_id = ?)",
      build.id);
  return digest.value();
}

std::vector<EvaluatedBuild> load_evaluated_builds(Database& db, std::string_view project) {
  auto rows = db.load_all<EvaluatedBuild>(
      fmt::format("SELECT {}, coalesce(attempt_group_id, id), coalesce(status, 'broken') FROM _build"
                  " LEFT JOIN (SELECT build_id, attempt_group_id, status FROM _verdict) ON build_id "
                  "= id WHERE project = ? AND {}",
                  k_build_columns, k_is_shown),
      project);
  std::ranges::sort(rows, {}, [](const EvaluatedBuild& row) -> const SortKey& { return row.build.position; });
  return rows;
}

std::optional<Build> find_base_build_before(Database& db, const Build& build) {
  return db.find_first<Build>(
      k_builds +
          "WHERE project = ? AND history = ? AND position < ? AND first_attempt_id != ? AND clean_run_count > "
          "0 ORDER BY position DESC",
      build.project, HistoryId::create(build).get_base_history().kind, build.position, build.first_attempt_id);
}

std::optional<SortKey> find_first_position_on_branch(Database& db, std::string_view project, std::string_view branch,
                                                     Time since) {
  return db.find_first<SortKey>(
      "SELECT position FROM _build WHERE project = ? AND history = 'branch' AND branch = ? AND measured >= ? ORDER BY "
      "position",
      project, branch, since);
}

BuildId find_previous_attempt(Database& db, const Build& build) {
  if (build.sha) {
    return db.load_or_default<BuildId>(
        "SELECT id FROM _build WHERE history = 'branch' AND first_attempt_id = ? AND position < ? ORDER BY position "
        "DESC",
        build.first_attempt_id, build.position);
  }
  return db.load_or_default<BuildId>(
      "SELECT id FROM _build INDEXED BY _branch_build_without_commit WHERE history = 'branch' AND sha IS NULL"
      " AND project = ? AND branch = ? AND position < ? AND run_count > duplicate_count ORDER BY position DESC",
      build.project, build.branch, build.position);
}

SortKey find_last_attempt_position(Database& db, const Build& build) {
  if (build.sha)
    return db.load_or_default<SortKey>(
        "SELECT max(position) FROM _build WHERE history = 'branch' AND first_attempt_id = ?", build.first_attempt_id);
  return db.load_or_default<SortKey>(
      "SELECT max(position) FROM _build INDEXED BY _branch_build_without_commit WHERE history = 'branch' AND sha IS "
      "NULL"
      " AND project = ? AND branch = ?",
      build.project, build.branch);
}

SortKey find_last_descendant(Database& db, std::string_view project, Time from, Time until) {
  return db.load_or_default<SortKey>(
      "SELECT max(position) FROM _build INDEXED BY _build_by_base"
      " WHERE project = ? AND history = 'commits' AND base_time BETWEEN ? AND ?",
      project, from, until);
}

std::pair<std::optional<Build>, std::optional<Build>> find_builds_around(Database& db, std::int64_t label_key,
                                                                         RunNumber run) {
  return {db.find_first<Build>(k_builds + "WHERE label_key = ? AND id <= ? ORDER BY id DESC LIMIT 1", label_key, run),
          db.find_first<Build>(k_builds + "WHERE label_key = ? AND id > ? ORDER BY id LIMIT 1", label_key, run)};
}

std::int64_t count_base_builds_arrived_near(Database& db, const Build& build, Duration span, std::int64_t max_count) {
  // Builds are numbered by arrival, so only its neighbors by id can match.
  return db.load_or_default<std::int64_t>(
      "WITH near AS (SELECT id FROM (SELECT id FROM _build WHERE id < ?1 ORDER BY id DESC LIMIT ?2)"
      " UNION ALL SELECT id FROM (SELECT id FROM _build WHERE id >= ?1 ORDER BY id LIMIT ?2))"
      " SELECT count(*) FROM near CROSS JOIN _build USING (id)"
      " WHERE project = ?3 AND history != 'branch' AND abs(first_arrival - ?4) <= ?5",
      build.id, max_count, build.project, build.first_arrival, span.count());
}

void record_base_uploads(Database& db) {
  db.run(
      "INSERT OR IGNORE INTO _base_upload(id) SELECT upload_id FROM _build b CROSS JOIN _run_assignment ON build_id = "
      "b.id"
      " CROSS JOIN _run r ON r.id = run_id WHERE history != 'branch'");
}

std::vector<Build> load_branch_builds_before(Database& db, Time time) {
  return db.load_all<Build>(
      k_builds +
          "WHERE history = 'branch' AND time < ?"
          " AND EXISTS (SELECT 1 FROM _build WHERE project = b.project AND history IN ('commits', 'scheduled'))"
          " AND (project, branch) NOT IN (SELECT project, branch FROM _base_upload CROSS JOIN _upload u USING (id)"
          " CROSS JOIN _run_assignment ON run_id = u.first_run CROSS JOIN _build held ON held.id = build_id)",
      time);
}

std::vector<std::string> list_projects(Database& db) {
  return db.load_all<std::string>("SELECT DISTINCT project FROM _series ORDER BY project");
}

void save_build(Database& db, const Build& build) {
  static const UpsertSql k_sql(format_insert_clause("_build", k_build_columns));
  db.replace(k_sql, build);
}

void delete_build(Database& db, BuildId id) {
  db.run("DELETE FROM _build WHERE id = ?", id);
  db.run("DELETE FROM _job_metadata WHERE build_id = ?", id);
  db.run("DELETE FROM _ancestor WHERE build_id = ?", id);
  db.run("DELETE FROM _series_measurement WHERE build_id = ?", id);
  db.run("DELETE FROM _value WHERE build_id = ?", id);
  db.run("DELETE FROM _verdict WHERE build_id = ?", id);
  db.run("DELETE FROM _change WHERE end_build = ?", id);
}

}  // namespace tidemark::storage
