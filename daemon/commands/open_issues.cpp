#include "commands/open_issues.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <variant>

#include "model/commit.h"
#include "storage/verdicts.h"

namespace tidemark {
namespace {

using IssueMap = std::map<std::tuple<IssueKind, Time, BuildId>, OpenIssue>;

OpenIssue& get_issue(IssueMap& issues, IssueKind issue_kind, const Build& since) {
  return issues.try_emplace({issue_kind, since.time, since.id}, OpenIssue{issue_kind, since}).first->second;
}

void add_checks(storage::Database& db, const Build& build, const std::set<SeriesId>& series,
                const std::set<std::tuple<SeriesId, History, Metric>>& regressed, IssueMap& issues) {
  std::set<SeriesId> invalid_series;
  for (storage::CheckRow& check : storage::load_checks(db, build.id)) {
    const auto issue_kind = classify_issue(check.status, check.diagnostics);
    if (!issue_kind || !series.contains(check.series)) continue;
    if (issue_kind == IssueKind::failed && regressed.contains({check.series, build.history, check.metric})) continue;
    if (invalidates_series(check.diagnostics.reason_code) && !invalid_series.insert(check.series).second) continue;
    const BuildId first =
        storage::find_first_similar_check(db, build, check, [&](Status status, const CheckDiagnostics& diagnostics) {
          return classify_issue(status, diagnostics) == issue_kind;
        });
    get_issue(issues, *issue_kind, *storage::find_build(db, first)).checks.push_back(std::move(check));
  }
}

void add_unjudged(storage::Database& db, const HistoryId& history, IssueMap& issues) {
  std::optional<Build> latest;
  std::optional<Build> first;
  for (auto build = storage::find_build_before(db, history, SortKey::end()); build;
       build = storage::find_build_before(db, history, build->position)) {
    if (is_excluded(db, *build)) continue;
    if (!is_unjudged(storage::load_group_verdict(db, build->id))) break;
    if (!latest) latest = build;
    first = build;
  }
  if (latest) get_issue(issues, IssueKind::unjudged, *first).result = load_gate_result(db, {*latest});
}

}  // namespace

std::optional<IssueKind> classify_issue(Status status, const CheckDiagnostics& diagnostics) {
  if (status == Status::fail) return diagnostics.exceeded_budget ? IssueKind::over_budget : IssueKind::failed;
  if (status == Status::broken) return IssueKind::broken;
  return status == Status::suspect ? std::optional(IssueKind::suspect) : std::nullopt;
}

bool is_unjudged(const Verdict& verdict) {
  const bool has_broken = std::ranges::contains(verdict.series, Status::broken, &SeriesVerdict::status);
  return std::ranges::any_of(verdict.errors, [&](const EvaluationError& error) {
    return !has_broken || !std::holds_alternative<errors::NoCleanRun>(error);
  });
}

bool is_excluded(storage::Database& db, const Build& build) {
  if (build.clean_run_count > 0 || (build.sha && !has_commit(build))) return false;
  const auto digests = storage::load_measurement_digests(db, build.id);
  return !digests.empty() &&
         std::ranges::all_of(digests, [](const auto& entry) { return entry.second == storage::k_excluded_digest; });
}

std::vector<storage::SeriesRow> find_overdue_series(const Materializer& materializer) {
  auto series = storage::load_expected_series(materializer.get_db());
  std::erase_if(
      series, [time = materializer.now()](const auto& row) { return !row.overdue_after || *row.overdue_after > time; });
  return series;
}

std::vector<OpenIssue> find_open_issues(storage::Database& db, std::span<const storage::SeriesRow> series,
                                        std::span<const storage::ChangeRow> regressions) {
  std::set<std::tuple<SeriesId, History, Metric>> regressed;
  for (const auto& row : regressions) regressed.emplace(row.series.id, row.history, row.metric);
  std::map<BuildId, std::set<SeriesId>> last_measured;
  for (const auto& row : series) last_measured[row.last_build].insert(row.series.id);

  IssueMap issues;
  for (const auto& [id, own] : last_measured) {
    const auto build = storage::find_build(db, id);
    if (build && storage::load_group_status(db, id) <= Status::suspect) add_checks(db, *build, own, regressed, issues);
  }
  for (const std::string& project : storage::list_projects(db)) {
    for (const History kind : {History::commits, History::scheduled}) add_unjudged(db, {project, kind}, issues);
  }
  std::vector<OpenIssue> all;
  for (auto& [order, issue] : issues) all.push_back(std::move(issue));
  return all;
}

}  // namespace tidemark
