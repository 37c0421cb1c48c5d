#include "storage/queries.h"

#include <fmt/format.h>

#include "stats/descriptive.h"
#include "storage/blobs.h"

namespace tidemark::storage {
namespace {

CheckDiagnostics read_diagnostics(const Blob& blob) {
  return blob.bytes.empty() ? CheckDiagnostics() : deserialize_blob<CheckDiagnostics>(blob);
}

struct StoredCheck : CheckRow {
  Blob diagnostics_blob;

  auto tie_columns(this auto& x) {
    return std::tie(x.build, x.series, x.page, x.lab, x.metric, x.status, x.value, x.median, x.lower, x.upper, x.reason,
                    x.diagnostics_blob, x.effect_size, x.z_score, x.run_median, x.run_min, x.run_max);
  }
};

struct StoredChange : ChangeRow {
  Blob diagnostics_blob;

  auto tie_columns(this auto& x) {
    return std::tie(x.series, x.history, x.metric, x.direction, x.resolution, x.is_retired, x.since, x.build_count,
                    x.value, x.median, x.first_build, x.last_good_build, x.failed_build, x.end_build,
                    x.diagnostics_blob);
  }
};

template <class... Args>
std::vector<ChangeRow> load_changes_where(Database& db, std::string_view condition, const Args&... args) {
  std::vector<ChangeRow> rows;
  db.for_each_row<StoredChange>(
      [&](const StoredChange& row) {
        rows.push_back(static_cast<const ChangeRow&>(row));
        rows.back().causes = read_diagnostics(row.diagnostics_blob).causes;
      },
      fmt::format("SELECT s.id, s.project, page, lab, form_factor, c.history, c.metric, direction, resolution, NOT "
                  "is_expected, since, "
                  "build_count, c.value,"
                  " c.median, first_build, last_good_build, failed_build, end_build, diagnostics FROM _change c"
                  " CROSS JOIN _series s ON s.id = c.series_id"
                  " CROSS JOIN _series_summary t ON t.series_id = s.id AND t.history = c.history"
                  " LEFT JOIN _value v ON v.build_id = first_build AND v.series_id = s.id AND v.metric = c.metric"
                  " WHERE {} ORDER BY +since, first_build, page",
                  condition),
      args...);
  return rows;
}

}  // namespace

std::vector<CheckRow> load_checks(Database& db, BuildId build) {
  std::vector<CheckRow> rows;
  db.for_each_row<StoredCheck>(
      [&](StoredCheck& row) {
        rows.push_back(std::move(static_cast<CheckRow&>(row)));
        rows.back().diagnostics = read_diagnostics(row.diagnostics_blob);
      },
      "SELECT build_id, series_id, page, lab, metric, status, coalesce(pooled_p75, p75), band_median, lower, upper,"
      " reason, diagnostics, effect_size, z_score, median, min, max FROM _value CROSS JOIN _series s ON s.id = "
      "series_id WHERE "
      "build_id = ? AND status IS NOT NULL",
      build);
  return rows;
}

BuildId find_first_similar_check(Database& db, const Build& build, const CheckRow& check,
                                 const std::function<bool(Status, const CheckDiagnostics&)>& is_similar) {
  using Row = std::tuple<BuildId, Status, Blob>;
  BuildId first = build.id;
  const auto visit_row = [&](const Row& row) {
    const auto& [id, status, diagnostics] = row;
    // A suspect check that was later confirmed belongs to the same sequence.
    if (status != Status::suspect && !is_similar(status, read_diagnostics(diagnostics))) return false;
    first = id;
    return true;
  };
  db.for_each_row_while<Row>(visit_row,
                             "SELECT id, status, diagnostics FROM _build CROSS JOIN _value ON build_id = id"
                             " WHERE project = ? AND history = ? AND position < ? AND series_id = ? AND metric = ?"
                             " AND status IS NOT NULL ORDER BY position DESC",
                             build.project, build.history, build.position, check.series, check.metric);
  return first;
}

std::optional<double> load_median_slowdown_factor(Database& db, BuildId build) {
  auto all = db.load_all<double>(
      "SELECT slowdown_factor FROM _run_assignment CROSS JOIN _run_slowdown USING (run_id)"
      " WHERE build_id = ? AND outcome = 'clean' AND slowdown_factor IS NOT NULL",
      build);
  return all.empty() ? std::nullopt : std::optional(stats::compute_median(all));
}

std::vector<LoadedPage> load_loaded_pages(Database& db, BuildId build, SeriesId series) {
  return db.load_all<LoadedPage>(
      "SELECT url, left_out, identity, t.path || '/' || f.path || '/' || a.name, max(run_id)"
      " FROM _run_assignment p CROSS JOIN _run r ON r.id = run_id LEFT JOIN _artifact a ON a.id = artifact_id"
      " LEFT JOIN _folder f ON f.id = folder_id LEFT JOIN _root t ON t.id = root_id"
      " WHERE build_id = ? AND series_id = ? AND p.outcome != 'duplicate' GROUP BY url",
      build, series);
}

std::vector<std::string> list_pages(Database& db) {
  return db.load_all<std::string>(
      "SELECT DISTINCT page FROM _series s WHERE EXISTS (SELECT 1 FROM _run_assignment WHERE series_id = s.id)"
      " OR EXISTS (SELECT 1 FROM _series_summary WHERE series_id = s.id)");
}

std::vector<Series> load_base_series(Database& db, std::string_view project) {
  return db.load_all<Series>(
      "SELECT id, project, page, lab, form_factor FROM _series s"
      " WHERE project = ? AND EXISTS (SELECT 1 FROM _window WHERE series_id = s.id)",
      project);
}

std::vector<RunGroup> load_invalid_run_groups(Database& db, BuildId build) {
  return db.load_all<RunGroup>(
      "SELECT page, outcome, reason, count(*) FROM _run_assignment CROSS JOIN _series s ON s.id = series_id"
      " WHERE build_id = ? AND reason != '' GROUP BY page, outcome, reason",
      build);
}

std::vector<RunGroup> count_outcomes_after(Database& db, RunNumber run) {
  auto groups = db.load_all<RunGroup>(
      "SELECT '', outcome, reason, count(*) AS run_count FROM _run_assignment WHERE run_id > ? AND reason != ''"
      " GROUP BY outcome, reason ORDER BY run_count DESC",
      run);
  const auto plain =
      db.load_or_default<std::int64_t>("SELECT count(*) FROM _run_assignment WHERE run_id > ? AND reason = ''", run);
  if (plain > 0) groups.insert(groups.begin(), {"", Outcome::clean, "", plain});
  return groups;
}

std::vector<ChangeRow> load_changes_since(Database& db, Time since) {
  return load_changes_where(db, "since >= ?", since);
}

std::vector<ChangeRow> load_open_regressions(Database& db) {
  return load_changes_where(db, "end_build = 0 AND direction = 'worse' AND is_expected");
}

std::vector<ChangeRow> load_regressions_changed_at(Database& db, BuildId build) {
  return load_changes_where(db, "(failed_build = ?1 OR end_build = ?1) AND direction = 'worse'", build);
}

std::vector<DriftRow> load_drift(Database& db) {
  return db.load_all<DriftRow>(
      "SELECT s.id, s.project, page, lab, form_factor, history, metric, drift_since, drift_from, median"
      " FROM _window CROSS JOIN _series_summary USING (series_id, history) CROSS JOIN _series s ON s.id = series_id"
      " WHERE drift_since IS NOT NULL AND is_expected ORDER BY s.project, page");
}

std::vector<SeriesRow> load_expected_series(Database& db) {
  return db.load_all<SeriesRow>(
      "SELECT s.id, s.project, page, lab, form_factor, t.history, last_time, last_arrival, overdue_after, is_broken,"
      " b.id"
      " FROM _series_summary t CROSS JOIN _series s ON s.id = series_id"
      " LEFT JOIN _build b ON b.project = t.project AND b.history = t.history AND b.position = last_position"
      " WHERE is_expected ORDER BY s.project, page, lab, t.history");
}

std::int64_t get_data_version(Database& db) { return db.load_or_default<std::int64_t>("PRAGMA data_version"); }

std::vector<CheckRow> load_later_opening_checks(Database& db, const Build& build) {
  const auto openings = db.load_all<std::tuple<BuildId, SeriesId, Metric>>(
      "SELECT failed_build, series_id, metric FROM _change c"
      " JOIN _build first ON first.id = first_build JOIN _build failed ON failed.id = failed_build"
      " WHERE end_build = 0 AND c.history = ?1 AND failed.project = ?2 AND first.position <= ?3 AND failed.position > "
      "?3",
      build.history, build.project, build.position);
  std::vector<CheckRow> checks;
  for (const auto& [failed_build, series, metric] : openings) {
    for (CheckRow& check : load_checks(db, failed_build)) {
      if (check.series == series && check.metric == metric) checks.push_back(std::move(check));
    }
  }
  return checks;
}

}  // namespace tidemark::storage
