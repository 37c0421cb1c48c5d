#include "storage/site_queries.h"

#include <algorithm>
#include <functional>

#include "storage/builds.h"
#include "storage/decisions.h"
#include "storage/meta.h"
#include "storage/runs.h"

namespace tidemark::storage {

std::vector<ValueRow> load_values(Database& db, BuildId build, SeriesId series) {
  std::vector<ValueRow> rows;
  rows.reserve(k_core_metrics.size());
  db.for_each_row<ValueRow>(
      [&](ValueRow& row) { rows.push_back(std::move(row)); },
      "SELECT metric, coalesce(pooled_p75, p75), min, max, band_median, lower, upper, status, reason FROM _value"
      " WHERE build_id = ? AND series_id = ?",
      build, series);
  return rows;
}

std::vector<std::pair<BuildId, bool>> list_builds_of_series(Database& db, SeriesId series) {
  return db.load_all<std::pair<BuildId, bool>>(
      "SELECT build_id, digest = ? FROM _series_measurement WHERE series_id = ?", k_excluded_digest, series);
}

std::unordered_map<BuildId, std::vector<double>> load_slowdown_factors(Database& db, SeriesId series) {
  using Row = std::pair<BuildId, double>;
  std::unordered_map<BuildId, std::vector<double>> all;
  db.for_each_row<Row>([&](const Row& row) { all[row.first].push_back(row.second); },
                       "SELECT build_id, slowdown_factor FROM _run_assignment CROSS JOIN _run_slowdown USING (run_id)"
                       " WHERE series_id = ? AND outcome = 'clean' AND slowdown_factor IS NOT NULL",
                       series);
  return all;
}

std::vector<RunRow> load_run_rows(Database& db, BuildId build) {
  return db.load_all<RunRow>(
      "SELECT run_id, series_id, time, p.outcome, p.reason, iif(p.outcome = 'clean', slowdown_factor, NULL),"
      " lcp, fcp, tbt, inp, speed_index, ttfb, cls, bytes, requests, score"
      " FROM _run_assignment p CROSS JOIN _run r ON r.id = run_id LEFT JOIN _run_slowdown USING (run_id) WHERE "
      "build_id = ?",
      build);
}

std::map<RunNumber, std::string> load_run_file_paths(Database& db, BuildId build) {
  const auto rows = db.load_all<std::pair<RunNumber, std::string>>(
      "SELECT run_id, ltrim(f.path || '/' || a.name, '/') FROM _run_assignment CROSS JOIN _run r ON r.id = run_id"
      " CROSS JOIN _run twin USING (stated_time, identity) CROSS JOIN _artifact a ON a.id = twin.artifact_id"
      " CROSS JOIN _folder f ON f.id = folder_id CROSS JOIN _root t ON t.id = root_id"
      " WHERE build_id = ? AND t.path = ? AND a.stamp != -1 ORDER BY a.name NOT LIKE '%.htm%', twin.id != r.id",
      build, k_drop_directory.get(db));
  return {std::from_range, rows};
}

std::vector<DecisionRow> load_decision_rows(Database& db) {
  std::vector<DecisionRow> rows;
  for (const Decision& decision : load_decisions(db)) {
    if (decision.kind == DecisionKind::adopt) continue;
    DecisionRow row{decision, "", find_build_of_run(db, decision.run), load_waived_series(db, decision.id)};
    for (const Build& build :
         decision.sha.empty() ? std::vector<Build>() : load_builds_by_sha_prefix(db, decision.sha)) {
      if (matches_commit(decision, build)) row.build = build.id;
    }
    rows.push_back(std::move(row));
  }
  using File = std::tuple<BuildId, std::string, std::string, std::string, Time>;
  for (const auto& [build, name, reason, project, time] :
       db.load_all<File>("SELECT id, f.name, reason, b.project, b.time FROM _accept_file f CROSS JOIN _build b ON id = "
                         "build_id WHERE commit_id != 0")) {
    rows.push_back({{.kind = DecisionKind::accept, .project = project, .reason = reason, .time = time}, name, build});
  }
  std::ranges::stable_sort(rows, std::greater(), [](const DecisionRow& row) { return row.decision.time; });
  return rows;
}

}  // namespace tidemark::storage
