#include "storage/series_summaries.h"

#include <string>
#include <utility>

#include "storage/verdicts.h"
#include "util/text.h"

namespace tidemark::storage {
namespace {

void save_metric_summary(Database& db, History history, SeriesId series, const MetricSummary& summary) {
  const auto select_if = [](bool condition, auto value) { return condition ? std::optional(value) : std::nullopt; };
  const Band& band = summary.band;
  const Drift drift = summary.drift.value_or(Drift());
  db.run(
      "INSERT INTO _window(series_id, history, metric, size, median, mad, lower, upper, drift_since, drift_from)"
      " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      series, history, summary.metric, summary.window.size(), band.median, band.mad,
      select_if(!summary.is_warming, band.get_lower()), select_if(!summary.is_warming, band.get_upper()),
      select_if(summary.drift.has_value(), drift.since), select_if(summary.drift.has_value(), drift.from_value));
  for (int slot = 0; const WindowSample& sample : summary.window) {
    db.run("INSERT INTO _sample(series_id, history, metric, slot, build_id, value, shift) VALUES (?, ?, ?, ?, ?, ?, ?)",
           series, history, summary.metric, ++slot, sample.build_id, sample.value, sample.shift);
  }
  for (const Change& regression : summary.open_regressions) save_change(db, series, history, regression);
}

}  // namespace

std::vector<SeriesId> list_summarized_series(Database& db, const HistoryId& history) {
  return db.load_all<SeriesId>(
      "SELECT series_id FROM _series_summary WHERE project = ? AND history = ? ORDER BY series_id", history.project,
      history.kind);
}

void delete_series_summary(Database& db, History history, SeriesId series) {
  if (db.run("DELETE FROM _series_summary WHERE series_id = ? AND history = ?", series, history) == 0) return;
  db.run("DELETE FROM _window WHERE series_id = ? AND history = ?", series, history);
  db.run("DELETE FROM _sample WHERE series_id = ? AND history = ?", series, history);
  db.run("DELETE FROM _change WHERE series_id = ? AND end_build = 0 AND history = ?", series, history);
}

void delete_series_summaries(Database& db) {
  db.run_script(
      "DELETE FROM _series_summary; DELETE FROM _window; DELETE FROM _sample; DELETE FROM _change WHERE end_build = 0");
}

void save_series_summary(Database& db, const HistoryId& history, SeriesId series, const SeriesSummary& summary,
                         const SortKey& last_position, bool is_expected) {
  delete_series_summary(db, history.kind, series);
  std::string metric_names;
  for (const MetricSummary& metric : summary.metrics) {
    metric_names.append(get_name(metric.metric)) += '\n';
    if (metric.is_gated) save_metric_summary(db, history.kind, series, metric);
  }
  db.run(
      "INSERT" +
          format_insert_clause(
              "_series_summary",
              "series_id, project, history, last_position, last_time, overdue_after, is_broken, is_expected, metrics"),
      series, history.project, history.kind, last_position, summary.last_time, summary.overdue_after, summary.is_broken,
      is_expected, metric_names);
}

void update_expected_flags(Database& db, const HistoryId& history, const SortKey& position,
                           const ExpectedSeriesSet& expected) {
  using Row = std::pair<SeriesId, bool>;
  static const std::string k_sql =
      fmt::format("{0} AND is_expected = 0 UNION ALL {0} AND is_expected = 1 AND last_position < ?3",
                  "SELECT series_id, is_expected FROM _series_summary WHERE project = ?1 AND history = ?2");
  for (const auto& [series, was_expected] : db.load_all<Row>(k_sql, history.project, history.kind, position)) {
    if (was_expected == (expected.find(series) != nullptr)) continue;
    db.run("UPDATE _series_summary SET is_expected = ? WHERE series_id = ? AND history = ?", !was_expected, series,
           history.kind);
  }
}

std::map<SeriesId, std::set<Metric>> load_measured_metrics(Database& db) {
  using Row = std::pair<SeriesId, std::string>;
  std::map<SeriesId, std::set<Metric>> all;
  for (const auto& [series, names] :
       db.load_all<Row>("SELECT series_id, metrics FROM _series_summary WHERE is_expected")) {
    auto& metrics = all[series];
    for (const auto name : split(names, "\n")) metrics.insert(parse_metric(name));
  }
  return all;
}

}  // namespace tidemark::storage
