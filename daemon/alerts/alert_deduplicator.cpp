#include "alerts/alert_deduplicator.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "storage/outbox.h"
#include "storage/verdicts.h"

namespace tidemark {

bool AlertDeduplicator::set_active(const HistoryId& history, const Recovery& issue, bool is_active) {
  const std::string key =
      fmt::format("outage {} {} {} {} {} {}", issue.issue_kind ? get_name(*issue.issue_kind) : "quiet", history.project,
                  get_name(history.kind), issue.series ? issue.series->page : "", issue.series ? issue.series->lab : "",
                  issue.metric ? get_name(*issue.metric) : "");
  const auto known = changed_.find(key);
  if (is_active == (known == changed_.end() ? storage::was_alert_sent(db_, key) : known->second)) return false;
  changed_[key] = is_active;
  return true;
}

void AlertDeduplicator::update(Alert& alert) {
  const Build& build = *alert.build;
  const HistoryId history = HistoryId::create(build);
  const auto end = [&](const Recovery& issue) {
    if (set_active(history, issue, false)) alert.recovered.push_back(issue);
  };
  GateResult result = load_gate_result(db_, {build});
  std::map<SeriesId, bool> is_broken;
  std::map<SeriesId, Series> measured;
  for (const storage::CheckRow& check : result.checks) {
    if (!measured.contains(check.series)) measured[check.series] = storage::load_series(db_, check.series);
    is_broken[check.series] |= check.status == Status::broken;
    const Recovery budget{IssueKind::over_budget, measured[check.series], check.metric};
    if (classify_issue(check.status, check.diagnostics) == IssueKind::over_budget) {
      if (set_active(history, budget, true)) alert.over_budget.push_back(check);
    } else if (check.value && check.status != Status::broken && !check.diagnostics.exceeded_budget) {
      end(budget);
    }
  }
  for (const auto& [id, broken] : is_broken) {
    const Series& series = measured[id];
    end({std::nullopt, series});
    if (!broken) end({IssueKind::broken, series});
    if (std::ranges::contains(alert.broken, id, &storage::CheckRow::series))
      set_active(history, {IssueKind::broken, series}, true);
  }
  if (result.errors.empty()) end({IssueKind::unjudged});
  if (is_unjudged(storage::load_group_verdict(db_, build.id)) && set_active(history, {IssueKind::unjudged}, true))
    alert.unjudged = std::move(result);
}

void AlertDeduplicator::add_overdue(const storage::SeriesRow& row) {
  set_active({row.series.project, row.history}, {std::nullopt, row.series}, true);
}

void AlertDeduplicator::save() const {
  for (const auto& [key, is_active] : changed_)
    (is_active ? storage::mark_alert_sent : storage::clear_sent_alert)(db_, key);
}

}  // namespace tidemark
