#include "report/phrases.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "messages/names.h"
#include "messages/reasons.h"
#include "model/commit.h"
#include "report/advice.h"

namespace tidemark {

std::string format_status_counts(const std::vector<storage::CheckRow>& checks) {
  std::map<Status, int> counts;
  for (const auto& check : checks) ++counts[check.status];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, get_name(status)));
  return parts.empty() ? "no checks" : format_list(parts, parts.size());
}

std::string describe(const storage::RunGroup& group) {
  return fmt::format("{} {}{}{}: {}", group.run_count, get_name(group.outcome), group.page.empty() ? "" : " of ",
                     group.page, group.reason);
}

std::string describe(const storage::DriftRow& drift) {
  return fmt::format("{}: {} has crept {} since {}, to {}", describe(drift.series), get_name(drift.metric),
                     format_change(drift.metric, drift.from, drift.to), format_time(drift.since).substr(0, 10),
                     format_value(drift.metric, drift.to));
}

std::string describe(const Series& series) {
  return fmt::format("{} on {}{}", series.page, get_device_name(series),
                     series.project == k_default_project ? "" : ", of project " + series.project);
}

std::string_view get_title(IssueKind issue_kind) {
  constexpr auto k_titles =
      std::to_array<std::string_view>({"Over a budget", "Failing", "Broken", "Not judged", "Suspect"});
  return k_titles.at(static_cast<std::size_t>(issue_kind));
}

std::string format_check_name(const storage::CheckRow& check) {
  if (invalidates_series(check.diagnostics.reason_code)) return check.page;
  return std::string(trim(fmt::format("{} {}", check.page, get_name(check.metric))));
}

std::vector<std::string> describe(const OpenIssue& item) {
  std::vector<std::string> lines;
  for (const auto& check : item.checks) lines.push_back(format_check_name(check) + ": " + check.diagnostics.summary);
  if (!item.result) return lines;
  for (const ErrorMessage& error : describe_errors(*item.result)) {
    lines.push_back(fmt::format("{}: {}; {}", item.result->title, error.cause, error.next_step));
  }
  return lines;
}

std::string_view describe_difference(const MetricDiff& row) {
  if (!row.difference) return row.before ? "only before" : "only after";
  if (row.difference == Difference::unclear) return "may be noise";
  return row.difference == Difference::noise ? "within noise" : get_name(*row.difference);
}

std::string describe_overdue(const storage::SeriesRow& series) {
  return fmt::format("{} ({}) last ran {} ago", describe(series.series), series.series.lab,
                     format_duration(now() - series.last_time));
}

std::string_view get_state_name(const storage::ChangeRow& change) {
  if (change.resolution == Resolution::fixed && change.direction == Direction::better) return "ended";
  return change.resolution == Resolution::open && change.is_retired ? "retired" : get_name(change.resolution);
}

std::string describe(const BuildChange::MetricChange& metric_change) {
  const storage::ChangeRow& largest = metric_change.rows.front();
  std::set<std::string> states;
  std::set<std::string_view> pages;
  std::set<std::string_view> devices;
  for (const auto& row : metric_change.rows) {
    states.emplace(get_state_name(row));
    pages.insert(row.series.page);
    devices.insert(get_device_name(row.series));
  }
  return fmt::format("{} {} on {}{} {} on {}, {}", get_name(metric_change.metric), get_name(metric_change.direction),
                     pages.size() == 1 ? largest.series.page : format_count(std::ssize(pages), "page"),
                     metric_change.rows.size() == 1 ? ":" : ": up to",
                     format_change(metric_change.metric, largest.median, largest.value), fmt::join(devices, " and "),
                     fmt::join(states, ", "));
}

std::vector<std::string> describe_causes(const CauseGroups& groups) {
  constexpr std::size_t k_max_causes = 8;
  std::vector<std::string> lines;
  for (const auto& [cause, pages] : groups.list_groups()) {
    if (lines.size() == k_max_causes) break;
    std::string& line = lines.emplace_back(describe(cause));
    if (groups.get_pages().size() > 1)
      line += ", on " + (pages.size() == 1 ? *pages.begin() : format_count(std::ssize(pages), "page"));
  }
  return lines;
}

std::vector<std::string> describe_causes(const GateResult& result) {
  CauseGroups groups;
  for (const auto& check : result.checks) {
    if (!check.diagnostics.causes.empty() || check.status <= Status::suspect)
      groups.add(check.page, check.diagnostics.causes);
  }
  return describe_causes(groups);
}

std::string describe_origin(const BuildChange& change) {
  std::string origin = get_build_title(change.build) + ", " + format_time(change.build.time);
  if (!change.build.release.empty()) origin += ", release " + change.build.release;
  if (change.last_good && change.last_good->sha) origin += ", after " + shorten_sha(*change.last_good->sha);
  return origin;
}

std::vector<std::string> describe(const std::vector<UnusedBudget>& budgets) {
  std::vector<std::string> lines;
  lines.reserve(budgets.size());
  for (const auto& [page, metric] : budgets) {
    lines.push_back(metric ? fmt::format("{}: no {} is measured", page.empty() ? "every page" : page, get_name(*metric))
                           : fmt::format("{}: no page fits it", page));
  }
  return lines;
}

std::vector<std::string> list_suspect_pages(const GateResult& result) {
  std::set<std::string> pages;
  for (const auto& check : result.checks) {
    if (check.status == Status::suspect) pages.insert(check.page);
  }
  return {std::from_range, pages};
}

std::string format_run_count(const Build& build) {
  return fmt::format(
      "{} of {} clean", build.clean_run_count,
      format_count(build.run_count - build.control_run_count - (build.has_own_runs() ? build.duplicate_count : 0),
                   "run"));
}

bool has_multiple_labs(const std::vector<storage::CheckRow>& checks) {
  return std::ranges::any_of(checks, [&](const auto& check) { return check.lab != checks.front().lab; });
}

std::vector<storage::CheckRow> select_checks_with_reasons(const std::vector<storage::CheckRow>& checks) {
  std::vector<storage::CheckRow> kept;
  for (const auto& check : checks) {
    const bool repeats =
        !kept.empty() && kept.back().series == check.series && invalidates_series(check.diagnostics.reason_code);
    if (!check.reason.empty() && !repeats) kept.push_back(check);
  }
  return kept;
}

void write_changes(TextWriter& text, const std::vector<BuildChange>& changes) {
  for (const BuildChange& change : changes) {
    text.add_heading(describe_origin(change),
                     change.metric_changes.front().direction == Direction::worse ? Status::fail : Status::improvement);
    for (const auto& metric_change : change.metric_changes) text.add_line("  {}", describe(metric_change));
    for (const auto& cause : describe_causes(change.causes)) text.add_line("  why: {}", cause);
  }
}

}  // namespace tidemark
