#pragma once

#include <functional>
#include <string>
#include <vector>

#include "commands/changes.h"
#include "commands/open_issues.h"
#include "materialize/materializer.h"

namespace tidemark {

// The end of an issue that an alert reported.
struct Recovery {
  std::optional<IssueKind> issue_kind;  // Unset for a series that was overdue.
  std::optional<Series> series;         // Unset if the issue concerned whole builds.
  std::optional<Metric> metric;         // Set for a budget.
};

// The state changes caused by one settled base build, or a list of overdue series.
struct Alert {
  std::optional<Build> build;
  Status verdict{};
  std::vector<BuildChange> opened, ended;
  std::vector<storage::CheckRow> broken;  // One for each newly broken series.
  std::vector<storage::CheckRow> over_budget;
  std::optional<GateResult> unjudged;
  std::vector<Recovery> recovered;
  std::vector<storage::SeriesRow> overdue;
  std::string site_url;

  [[nodiscard]] bool has_content() const;
};

// Adds each due alert to the outbox once, as formatted by `format_event`.
void post_alerts(Materializer& materializer, const std::function<std::string(const Alert&)>& format_event);

// Starts alerts at the current run when a hook is configured, so that earlier builds cause none, and stops them when it
// is removed.
void update_alert_cursor(Materializer& materializer);

}  // namespace tidemark
