#include "storage/decisions.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <string_view>

#include "storage/waiver_sql.h"

namespace tidemark::storage {

template <>
struct Columns<Decision> {
  static auto tie(auto& x) {
    return std::tie(x.id, x.kind, x.sha, x.run, x.before, x.build, x.project, x.branch, x.page, x.metric, x.reason,
                    x.user, x.time);
  }
};

template <>
struct Columns<Waiver> {
  static auto tie(auto& x) {
    return std::tie(x.series, x.kind, x.metric, x.value, x.size, x.target, x.is_adopted, x.is_absolute, x.resets_creep);
  }
};

namespace {

constexpr std::string_view k_decision_columns =
    "id, kind, sha, run_id, before, build, project, branch, page, metric, reason, user, time";

}  // namespace

std::vector<Decision> load_decisions(Database& db) {
  return db.load_all<Decision>(fmt::format("SELECT {} FROM _decision ORDER BY id", k_decision_columns));
}

std::int64_t add_decision(Database& db, const Decision& decision) {
  Decision row = decision;
  if (row.id == 0) row.id = db.load_or_default<std::int64_t>("SELECT max(id) FROM _decision") + 1;
  return db.insert<std::int64_t>("INSERT" + format_insert_clause("_decision", k_decision_columns), row);
}

void delete_decision(Database& db, const Decision& decision) {
  db.run("DELETE FROM _decision WHERE id = ?", decision.id);
  db.run("DELETE FROM _allowance WHERE decision_id = ?", decision.id);
}

void add_waiver(Database& db, std::int64_t decision, const Build& build, const Waiver& waiver) {
  // A run of the series in that build; or, for one that is gone, in the base branch, whose runs are never pruned.
  static const std::string k_sql = fmt::format(
      "INSERT INTO _allowance({}) SELECT ?1, ?2, coalesce("
      " (SELECT run_id FROM _run_assignment WHERE series_id = ?3 AND run_id BETWEEN ?2 AND ?4 AND +build_id = ?2),"
      " (SELECT run_id FROM _run_assignment CROSS JOIN _build b ON b.id = build_id"
      "  WHERE series_id = ?3 AND history != 'branch' ORDER BY run_id DESC), 0),"
      " project, page, lab, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, 0 FROM _series WHERE id = ?3",
      waiver_sql::k_columns);
  db.run(k_sql, decision, build.id, waiver.series, build.last_run, build.branch, build.measured, waiver.kind,
         waiver.metric, waiver.value, waiver.size, waiver.target, waiver.is_absolute);
}

std::vector<Waiver> load_waivers(Database& db, const Build& build, Time branch_since) {
  static const std::string k_select = fmt::format(
      "SELECT {}, what, a.metric, value, size, target, kind = 'adopt', is_absolute, resets_creep"
      " FROM _allowance a CROSS JOIN _decision d ON d.id = decision_id WHERE ",
      waiver_sql::k_series);
  static const std::string k_of_build = k_select + waiver_sql::k_is_of_build;
  // Accepting runs that failed says nothing about the next ones.
  static const std::string k_of_branch =
      k_select + "a.branch = ? AND measured BETWEEN ? AND ? AND a.project = ? AND what != 'failed_runs'";

  auto waivers = db.load_all<Waiver>(k_of_build, build.id, build.last_run);
  if (!build.is_base()) {
    waivers.append_range(db.load_all<Waiver>(k_of_branch, build.branch, branch_since, build.measured, build.project) |
                         std::views::as_rvalue);
  }
  std::ranges::stable_sort(waivers, {}, &Waiver::series);
  return waivers;
}

std::vector<WaivedBuild> load_waived_builds(Database& db, std::int64_t decision) {
  return db.load_all<WaivedBuild>(
      fmt::format("SELECT DISTINCT {}, project, branch, measured FROM _allowance WHERE decision_id = ?",
                  waiver_sql::k_build),
      decision);
}

std::set<SeriesId> load_waived_series(Database& db, std::int64_t decision) {
  const auto all = db.load_all<SeriesId>(
      fmt::format("SELECT {} FROM _allowance a WHERE decision_id = ?", waiver_sql::k_series), decision);
  return {std::from_range, all};
}

bool is_waiver_series_run(Database& db, RunNumber run) {
  return db.load_or_default<bool>("SELECT 1 FROM _allowance WHERE series_run = ?", run);
}

}  // namespace tidemark::storage
