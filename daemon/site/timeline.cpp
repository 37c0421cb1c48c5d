#include "site/timeline.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "parsers/url.h"
#include "settings/series_rules.h"
#include "stats/descriptive.h"
#include "storage/runs.h"

namespace tidemark {
namespace {

bool is_about(const storage::DecisionRow& row, const Column& column, SeriesId series) {
  const Decision& decision = row.decision;
  if (column.build->id != row.build && !matches_commit(decision, *column.build)) return false;
  if (decision.kind == DecisionKind::exclude) return column.is_excluded;
  if (row.file.empty()) return row.series.contains(series);
  return std::ranges::any_of(column.rows, [](const auto& value) { return !value.reason.empty(); });
}

void add_decisions(Timeline& timeline, const Catalog& catalog) {
  const Series& series = timeline.series;
  for (const storage::DecisionRow& row : catalog.get_decisions()) {
    const Decision& decision = row.decision;
    if (!decision.project.empty() && decision.project != series.project) continue;
    if (!decision.page.empty() && !matches_page_name(decision.page, series.page)) continue;
    const auto* named = catalog.find(row.build);
    if (named != nullptr && HistoryId::create(named->build).get_base_history().kind != timeline.history) continue;
    const auto found = std::ranges::find_last_if(timeline.columns, [&](const Column& each) {
      return decision.before ? each.build->time <= *decision.before : is_about(row, each, series.id);
    });
    if (!found.empty()) found.front().decisions.push_back(&row);
    // A decision on a branch, or for a removed page, has no column.
    if (!found.empty() || row.series.contains(series.id)) timeline.decisions.push_back(&row);
  }
}

void add_details(storage::Database& db, Timeline& timeline) {
  std::pair<NameId, NameId> versions;
  for (Column& column : timeline.columns) {
    const auto details =
        storage::load_typical_details(db, column.build->id, timeline.series.id).value_or(InternedDetails());
    column.bytes_by_type = details.bytes_by_type;
    const std::pair used(details.tool_version, details.browser_version);
    if (used.first == NameId::none || used == versions || std::exchange(versions, used).first == NameId::none) continue;
    column.upgrade = "version " + storage::load_name(db, used.first);
    if (used.second != NameId::none) column.upgrade += ", browser " + storage::load_name(db, used.second);
  }
}

}  // namespace

const storage::ValueRow* Column::find_row(Metric metric) const {
  const auto found = std::ranges::find(rows, metric, &storage::ValueRow::metric);
  return found == rows.end() ? nullptr : &*found;
}

std::optional<double> Column::get_value(Metric metric) const {
  const auto* found = find_row(metric);
  return found == nullptr ? std::nullopt : found->value;
}

std::optional<Status> Column::get_status(Metric metric) const {
  const auto* found = find_row(metric);
  return found == nullptr ? std::nullopt : found->status;
}

std::set<Metric> Timeline::list_metrics() const {
  std::set<Metric> all;
  for (const Column& column : columns) {
    for (const auto& row : column.rows) all.insert(row.metric);
  }
  return all;
}

const Column* Timeline::find_latest() const {
  const auto found = std::ranges::find_last_if_not(columns, &Column::is_excluded);
  return found.empty() ? nullptr : &found.front();
}

std::vector<Timeline> load_timelines(storage::Database& db, const Catalog& catalog, const Series& series,
                                     const GateSettings& settings) {
  std::vector<std::pair<const storage::EvaluatedBuild*, bool>> measured_builds;
  for (const auto& [id, is_excluded] : storage::list_builds_of_series(db, series.id)) {
    const auto* evaluated = catalog.find(id);
    if (evaluated != nullptr && evaluated->build.is_base()) measured_builds.emplace_back(evaluated, is_excluded);
  }
  if (measured_builds.empty()) return {};
  std::ranges::sort(measured_builds, {}, [](const auto& measured_build) {
    return std::tie(measured_build.first->build.history, measured_build.first->build.position);
  });

  auto slowdown_factor = storage::load_slowdown_factors(db, series.id);
  std::vector<Timeline> timelines;
  BuildId attempt_group_id{};
  for (const auto& [evaluated, is_excluded] : measured_builds) {
    const Build& build = evaluated->build;
    if (timelines.empty() || timelines.back().history != build.history)
      timelines.push_back({series, build.history, get_series_rules(series, settings).budgets});
    auto& columns = timelines.back().columns;
    // A later attempt is pooled with the earlier ones, and replaces their column.
    if (std::exchange(attempt_group_id, evaluated->attempt_group_id) == evaluated->attempt_group_id && !columns.empty())
      columns.pop_back();
    columns.push_back({&build, storage::load_values(db, build.id, series.id)});
    columns.back().is_excluded = is_excluded;
    if (auto runs = slowdown_factor.find(build.id); runs != slowdown_factor.end())
      columns.back().slowdown_factor = stats::compute_median(runs->second);
  }
  for (Timeline& timeline : timelines) {
    add_details(db, timeline);
    add_decisions(timeline, catalog);
  }
  return timelines;
}

}  // namespace tidemark
