#include "site/index_page.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "report/advice.h"
#include "report/phrases.h"
#include "site/list_pages.h"
#include "site/parts.h"

namespace tidemark {
namespace {

constexpr std::size_t k_listed_builds = 10;

Status get_badge_status(IssueKind issue_kind) {
  if (issue_kind == IssueKind::suspect) return Status::suspect;
  return issue_kind <= IssueKind::failed ? Status::fail : Status::broken;
}

std::string format_age(const Build& build, Time now) { return format_duration(now - build.time) + " ago"; }

Html create_row(const OpenIssue& item, Time now) {
  std::vector<Html> pages;
  std::vector<std::string> causes;
  const auto add_page = [&](const Series& series, Metric metric, std::string_view text) {
    pages.push_back(render_chart_link(k_root_prefix, series, item.since.history, metric, text));
  };
  for (const auto& check : item.checks) {
    add_page({check.series, item.since.project, check.page, check.lab}, check.metric, format_check_name(check));
    if (!std::ranges::contains(causes, check.reason)) causes.push_back(check.reason);
  }
  if (item.result) {
    for (const Series& series : item.result->missing_series)
      pages.push_back(render_series_link(k_root_prefix, series, series.page));
    if (pages.empty()) pages.emplace_back("The build as a whole");
    causes = describe(item);
  }
  return render_issue_row(render_badge(get_title(item.issue_kind), get_badge_status(item.issue_kind)), item.since,
                          format_age(item.since, now), pages, causes);
}

Html render_open_issues_card(const Overview& overview, Time now) {
  std::vector<Html> rows;
  for (const OpenIssue& item : overview.open_issues) {
    if (item.issue_kind != IssueKind::suspect) rows.push_back(create_row(item, now));
  }
  for (const auto& change : overview.open | std::views::reverse) {
    rows.push_back(render_change_row(change, format_age(change.build, now)));
  }
  const bool is_alert = !rows.empty();
  for (const OpenIssue& item : overview.open_issues) {
    if (item.issue_kind == IssueKind::suspect) rows.push_back(create_row(item, now));
  }
  return render_card(is_alert ? "alert" : "notice", {}, render_issues_table(rows, 5));
}

std::string format_headline(const Overview& overview) {
  std::map<IssueKind, std::set<std::pair<std::string, std::string>>> pages;
  for (const OpenIssue& item : overview.open_issues) {
    if (item.result) pages[item.issue_kind].emplace(item.since.project, "");
    for (const auto& check : item.checks) pages[item.issue_kind].emplace(item.since.project, check.page);
  }
  std::set<std::pair<std::string, std::string>> overdue;
  for (const auto& row : overview.overdue) overdue.emplace(row.series.project, row.series.page);

  std::vector<std::string> parts;
  if (!overview.open.empty()) parts.push_back(format_count(std::ssize(overview.open), "open regression"));
  for (const auto& [issue_kind, own] : pages) {
    parts.push_back(format_count(std::ssize(own), issue_kind == IssueKind::unjudged ? "project" : "page") + ' ' +
                    to_lower_case(get_title(issue_kind)));
  }
  if (!overdue.empty()) parts.push_back(format_count(std::ssize(overdue), "page") + " gone quiet");
  if (!parts.empty()) return format_list(parts, parts.size());
  return overview.series.empty() ? "The base branch has no measurements yet" : "Nothing is open";
}

Html render_overdue_card(const Overview& overview, Time now) {
  std::vector<Html> lines;
  for (const auto& row : overview.overdue) {
    const Series& series = row.series;
    lines.emplace_back("{} last ran {} ago", render_series_link(k_root_prefix, series, describe(series)),
                       format_duration(now - row.last_time));
  }
  return render_card("alert", render_badge("Gone quiet", Status::broken), render_list(lines));
}

Html render_notices(const Overview& overview) {
  std::vector<Html> drift;
  for (const auto& row : overview.drift)
    drift.push_back(render_chart_link(k_root_prefix, row.series, row.history, row.metric, describe(row)));
  std::vector<std::string> files;
  for (const auto& bad : overview.recent.bad_files) files.push_back(describe(bad.get_file()));
  Html html = render_card("notice", Html("Drift, which fails nothing"), render_list(drift));
  html += render_card("notice", Html("Budgets that hold nothing"), render_list(describe(overview.unused_budgets)));
  return html += render_card("notice", Html("The latest files that could not be used"), render_list(files));
}

}  // namespace

std::string render_index_page(const Catalog& catalog, const Overview& overview, std::vector<PageRow> rows, Time now) {
  const auto& entries = catalog.get_entries();
  Html body("<h1>{}</h1>", format_headline(overview));
  if (!entries.empty()) {
    body.add(R"(<p class="muted">The latest build, {}, was measured {}.</p>)",
             render_build_link(k_root_prefix, *entries.back().build), format_age(*entries.back().build, now));
  }
  if (overview.series.empty()) {
    body += Html(
#include "start.inc"
    );
  }
  body += render_open_issues_card(overview, now);
  body += render_overdue_card(overview, now);
  body += render_section("Pages", render_page_table(std::move(rows), overview));
  body += render_section("Notices", render_notices(overview));
  if (!entries.empty()) {
    body += render_section(
        "Latest builds",
        render_builds_table(k_root_prefix, std::span(entries).last(std::min(entries.size(), k_listed_builds)), ""));
    body.add("<p>{}</p>\n", render_link(k_root_prefix, "builds/index.html", "All builds"));
  }
  return render_html_page("Overview", k_root_prefix, body);
}

}  // namespace tidemark
