#include "site/parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "messages/names.h"
#include "model/commit.h"
#include "parsers/url.h"
#include "report/links.h"
#include "report/phrases.h"

namespace tidemark {
namespace {

Html render_details(std::string_view summary, const Html& content) {
  return content.empty() ? content : Html("<details><summary>{}</summary>{}</details>", summary, content);
}

Html join_html(std::span<const Html> parts) {
  Html all;
  for (const Html& part : parts) all += part;
  return all;
}

// Shows two lines, and the rest in a <details> element.
Html render_first_lines(std::span<const Html> lines) {
  Html shown;
  Html others;
  for (std::size_t i = 0; i < lines.size(); ++i) (i < 2 ? shown : others).add("<div>{}</div>", lines[i]);
  return shown += render_details(fmt::format("{} more", std::ssize(lines) - 2), others);
}

Html render_decision_target(std::string_view root_prefix, const Catalog& catalog, const storage::DecisionRow& row) {
  const Decision& decision = row.decision;
  Html target("{}", decision.sha.empty() ? decision.build : shorten_sha(decision.sha));
  if (const auto* evaluated = catalog.find(row.build)) target = render_build_link(root_prefix, evaluated->build);
  if (decision.before) target = Html("lasting changes before {}", format_minute(*decision.before));
  if (!decision.page.empty()) target.add("<small>{}</small>", decision.page);
  if (decision.metric) target.add("<small>{}</small>", *decision.metric);
  return target;
}

}  // namespace

Html render_badge(std::string_view word, Status badge_status) {
  return Html(R"(<span class="badge {}">{}</span>)", badge_status, word);
}

Html render_badge(Status status) { return render_badge(get_name(status), status); }

Html render_badge(const CatalogEntry& entry) {
  return entry.is_excluded ? render_badge("excluded", Status::warming) : render_badge(entry.verdict);
}

std::string format_minute(Time time) { return format_time(time).substr(0, 16); }

std::string_view get_title(Metric metric) {
  static const PerMetric<std::string_view> k_titles = {
      {"Largest Contentful Paint", "First Contentful Paint", "Total Blocking Time", "Interaction to Next Paint",
       "Speed Index", "Server response time", "Cumulative Layout Shift", "Bytes transferred", "Requests",
       "Performance score"}};
  return is_core_metric(metric) ? k_titles[metric] : get_name(metric);
}

std::string_view get_label(Metric metric) {
  static const PerMetric<std::string_view> k_labels = {
      {"LCP", "FCP", "TBT", "INP", "Speed Index", "TTFB", "CLS", "Bytes", "Requests", "Score"}};
  return is_core_metric(metric) ? k_labels[metric] : get_name(metric);
}

Html render_link(std::string_view root_prefix, std::string_view path, std::string_view text) {
  return Html(R"(<a href="{}{}">{}</a>)", root_prefix, path, text);
}

Html render_build_link(std::string_view root_prefix, const Build& build) {
  return render_link(root_prefix, get_build_path(build), get_build_title(build));
}

Html render_series_link(std::string_view root_prefix, const Series& series, std::string_view text) {
  return render_link(root_prefix, get_series_path(series.project, series.page, series.lab), text);
}

Html render_chart_link(std::string_view root_prefix, const Series& series, History history, Metric metric,
                       std::string_view text) {
  return render_link(root_prefix, get_chart_path(series.project, series.page, series.lab, history, metric), text);
}

Html render_external_link(std::string_view url, std::string_view text) {
  return is_http_url(url) ? Html(R"(<a href="{}" rel="noreferrer">{}</a>)", url, text) : Html("{}", url);
}

Html render_table(std::string_view kind, std::span<const std::string_view> headers, const Html& rows) {
  if (rows.empty()) return rows;
  Html html(R"(<div class="scroll"><table class="{}"><thead><tr>)", kind);
  for (const auto header : headers) html.add("<th>{}", header);
  return html.add("<tbody>\n{}</table></div>\n", rows);
}

Html render_long_table(std::string_view kind, std::initializer_list<std::string_view> headers,
                       std::span<const Html> rows, std::size_t shown) {
  shown = std::min(rows.size(), shown);
  Html html = render_table(kind, headers, join_html(rows.first(shown)));
  return html += render_details(fmt::format("{} more", rows.size() - shown),
                                render_table(kind, headers, join_html(rows.subspan(shown))));
}

Html render_section(std::string_view title, const Html& content) {
  return content.empty() ? content : Html("<h2>{}</h2>\n{}", title, content);
}

Html render_card(std::string_view kind, const Html& title, const Html& content) {
  if (content.empty()) return content;
  return Html("<div class=\"card {}\">{}{}</div>\n", kind, title.empty() ? title : Html("<h3>{}</h3>", title), content);
}

Html render_list(std::span<const Html> items) {
  const auto all = [](std::span<const Html> some) {
    Html html;
    for (const Html& item : some) html.add("<li>{}", item);
    return some.empty() ? html : Html("<ul>{}</ul>", html);
  };
  const std::size_t shown = items.size() > 10 ? 6 : items.size();
  return all(items.first(shown)) +=
         render_details(fmt::format("{} more", items.size() - shown), all(items.subspan(shown)));
}

Html render_list(std::span<const std::string> items) {
  std::vector<Html> all;
  all.reserve(items.size());
  for (const std::string& item : items) all.emplace_back("{}", item);
  return render_list(all);
}

Html render_decisions_table(std::string_view root_prefix, const Catalog& catalog,
                            std::span<const storage::DecisionRow* const> rows) {
  std::vector<Html> lines;
  for (const storage::DecisionRow* row : rows) {
    const Decision& decision = row->decision;
    lines.emplace_back("<tr><td><b>{}</b> {}<td>{}<td>{}<small>{}</small>\n", decision.kind,
                       render_decision_target(root_prefix, catalog, *row), decision.reason,
                       row->file.empty() ? decision.user : "the accept file " + row->file,
                       format_minute(decision.time));
  }
  return render_card("", {}, render_long_table("", {"Decision", "Reason", "By"}, lines));
}

Html render_issue_row(const Html& what, const Build& since, std::string_view when, std::span<const Html> pages,
                      std::span<const std::string> causes) {
  std::vector<Html> reasons;
  for (const std::string& cause : causes) reasons.emplace_back("{}", cause);
  return Html(R"(<tr><td>{}<td>{}<small>{}{}</small><td>{}<td class="muted">{})"
              "\n",
              what, render_build_link(k_root_prefix, since), when,
              since.release.empty() ? "" : ", release " + since.release, render_first_lines(pages),
              render_first_lines(reasons));
}

Html render_change_row(const BuildChange& change, std::string_view when) {
  std::map<std::string, Html> metric_changes;
  for (const auto& metric_change : change.metric_changes) {
    for (const storage::ChangeRow& row : metric_change.rows) {
      const std::string size =
          fmt::format("{} {}", get_label(row.metric), format_change(row.metric, row.median, row.value));
      Html& html = metric_changes[fmt::format("{} on {}", row.series.page, get_device_name(row.series))];
      html.add("{}{}", html.empty() ? "" : ", ",
               render_chart_link(k_root_prefix, row.series, row.history, row.metric, size));
      if (get_state_name(row) != "open") html.add(" {}", get_state_name(row));
    }
  }
  std::vector<Html> pages;
  pages.reserve(metric_changes.size());
  for (const auto& [page, html] : metric_changes) pages.emplace_back("{}<small>{}</small>", page, html);
  const bool is_worse = change.metric_changes.front().direction == Direction::worse;
  return render_issue_row(
      is_worse ? render_badge("Regression", Status::fail) : render_badge("Gain", Status::improvement), change.build,
      when, pages, describe_causes(change.causes));
}

Html render_issues_table(std::span<const Html> rows, std::size_t shown) {
  return render_long_table("items", {"What", "Since", "Pages", "Cause"}, rows, shown);
}

}  // namespace tidemark
