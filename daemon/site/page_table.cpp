#include "site/page_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "messages/names.h"
#include "report/links.h"
#include "site/chart.h"
#include "site/parts.h"
#include "stats/descriptive.h"

namespace tidemark {
namespace {

constexpr std::array k_shown = {Metric::lcp, Metric::inp, Metric::tbt, Metric::cls, Metric::bytes};
constexpr std::array k_spans = {std::chrono::days(7), std::chrono::days(30), std::chrono::days(90)};

struct Thresholds {
  double good, poor;
};

// TBT stands in for INP in a lab, and has Lighthouse's thresholds.
std::optional<Thresholds> get_thresholds(Metric metric, FormFactor form_factor) {
  switch (metric) {
    case Metric::lcp:
      return Thresholds{2500, 4000};
    case Metric::inp:
      return Thresholds{200, 500};
    case Metric::tbt:
      return form_factor == FormFactor::desktop ? Thresholds{150, 350} : Thresholds{200, 600};
    case Metric::cls:
      return Thresholds{0.1, 0.25};
    default:
      return std::nullopt;
  }
}

std::string_view get_rating(double value, std::optional<Thresholds> thresholds) {
  if (!thresholds) return "";
  if (value <= thresholds->good) return "good";
  return value <= thresholds->poor ? "middling" : "poor";
}

// Returns the median of the last three values up to `time`, so that one noisy build does not make a trend.
std::optional<double> find_value_at(const Timeline& timeline, Metric metric, Time time) {
  std::vector<double> values;
  for (auto column = timeline.columns.rbegin(); column != timeline.columns.rend() && values.size() < 3; ++column) {
    if (column->build->time <= time && column->get_value(metric)) values.push_back(*column->get_value(metric));
  }
  return values.empty() ? std::nullopt : std::optional(stats::compute_median(values));
}

// A change within the band is noise, and is not colored.
Html render_trend(const storage::ValueRow& current, std::optional<double> old_value) {
  if (!old_value) return Html("<i>–</i>");
  const double change = *current.value - *old_value;
  const double noise = current.median ? *current.upper - *current.median : *old_value / 10;
  const std::string_view direction = change > 0 ? "worse" : "better";
  const std::string text = *old_value > 0
                               ? fmt::format("{:+}%", std::lround(100 * change / *old_value))
                               : fmt::format("+{}", change > 0 ? format_value(current.metric, change) : "0%");
  return Html(R"(<i class="{}">{}</i>)", std::abs(change) > noise ? direction : "", text == "+0%" ? "0%" : text);
}

Html render_cell(const Timeline& timeline, const Column& latest, const storage::ValueRow& row) {
  Html trends;
  if (timeline.columns.front().build->time <= latest.build->time - k_spans.front()) {
    for (const auto span : k_spans)
      trends += render_trend(row, find_value_at(timeline, row.metric, latest.build->time - span));
  }
  const auto rating = get_rating(*row.value, get_thresholds(row.metric, timeline.series.form_factor));
  const Series& series = timeline.series;
  return Html(R"(<td data-sort="{}"><a class="rated {}" title="{}" href="{}">{}</a><small class="trend">{}</small>)",
              *row.value, rating, rating == "middling" ? "needs improvement" : rating,
              get_chart_path(series.project, series.page, series.lab, timeline.history, row.metric),
              format_value(row.metric, *row.value), trends);
}

// Shows the budget with the largest ratio of value to limit.
void add_budget(PageRow& row, const Timeline& timeline, const Column& latest) {
  double max_share = -1;
  for (const auto& each : latest.rows) {
    const auto budget = timeline.budgets[each.metric];
    if (!budget || !each.value) continue;
    constexpr double k_tiny = 1e-9;
    const double share = is_score(each.metric) ? (*budget + k_tiny) / (*each.value + k_tiny)
                                               : (*each.value + k_tiny) / (*budget + k_tiny);
    if (share <= max_share) continue;
    max_share = share;
    row.budget = Html(R"(<td data-sort="{}">{}<small>{} {}</small>)", share,
                      share > 1 ? render_badge("over", Status::fail) : render_badge("within", Status::pass),
                      get_label(each.metric), format_value(each.metric, *budget));
  }
  row.max_limit_share = std::max(row.max_limit_share, max_share);
}

// Returns "missing" or "quiet" if the row's latest checks are out of date.
std::optional<std::string_view> find_absence_label(const PageRow& row, const Overview& overview) {
  for (const OpenIssue& item : overview.open_issues) {
    if (!item.result || HistoryId::create(item.since) != HistoryId{row.series.project, row.history}) continue;
    if (item.result->checks.empty() || std::ranges::contains(item.result->missing_series, row.series.id, &Series::id))
      return "missing";
  }
  const auto is_it = [&](const auto& overdue) {
    return overdue.series.id == row.series.id && overdue.history == row.history;
  };
  return std::ranges::any_of(overview.overdue, is_it) ? std::optional("quiet") : std::nullopt;
}

Html render_name_cell(const PageRow& row, bool names_project, bool names_lab) {
  const Series& series = row.series;
  return Html("{}<small>{}{}{}{}</small>", render_series_link(k_root_prefix, series, series.page),
              names_project ? series.project + " · " : "", get_device_name(series), names_lab ? " · " + series.lab : "",
              row.history == History::scheduled ? " · scheduled" : "");
}

PageRow create_row(const Timeline& timeline) {
  const Column* latest = timeline.find_latest();
  PageRow row{timeline.series, timeline.history};
  for (const storage::ValueRow& each : latest->rows) {
    row.status = std::min(row.status, each.status.value_or(Status::pass));
    if (!each.value || !std::ranges::contains(k_shown, each.metric)) continue;
    row.cells[each.metric] = render_cell(timeline, *latest, each);
    if (const auto thresholds = get_thresholds(each.metric, timeline.series.form_factor))
      row.max_limit_share = std::max(row.max_limit_share, *each.value / thresholds->good);
  }
  add_budget(row, timeline, *latest);
  const auto recent = std::ranges::find_if(timeline.columns, [&](const Column& column) {
    return column.build->time >= latest->build->time - k_spans.back();
  });
  row.sparkline = render_sparkline({recent, timeline.columns.end()}, Metric::lcp);
  return row;
}

}  // namespace

std::vector<PageRow> create_page_rows(std::span<const Timeline> timelines) {
  std::vector<PageRow> rows;
  for (const Timeline& timeline : timelines) {
    if (timeline.find_latest() != nullptr) rows.push_back(create_row(timeline));
  }
  return rows;
}

Html render_page_table(std::vector<PageRow> rows, const Overview& overview) {
  std::set<std::pair<SeriesId, History>> expected;
  for (const auto& each : overview.series) expected.emplace(each.series.id, each.history);
  std::set<std::string> projects;
  std::map<std::tuple<std::string, std::string, FormFactor>, std::set<SeriesId>> labs;
  std::set<Metric> metrics;
  bool has_budgets = false;
  for (const PageRow& row : rows) {
    projects.insert(row.series.project);
    if (!expected.contains({row.series.id, row.history})) continue;
    labs[{row.series.project, row.series.page, row.series.form_factor}].insert(row.series.id);
    for (const auto& cell : row.cells) metrics.insert(cell.first);
    has_budgets |= !row.budget.empty();
  }
  struct RankedRow {
    PageRow row;
    std::optional<std::string_view> absence;

    [[nodiscard]] Status get_rank() const { return std::min(row.status, absence ? Status::broken : Status::inherited); }
  };
  std::vector<RankedRow> ranked;
  for (PageRow& row : rows) {
    const auto absence = find_absence_label(row, overview);
    ranked.push_back({std::move(row), absence});
  }
  std::ranges::stable_sort(ranked, {},
                           [](const RankedRow& line) { return std::pair(line.get_rank(), -line.row.max_limit_share); });

  Html lines;
  std::vector<Html> retired;
  for (const RankedRow& line : ranked) {
    const auto& [row, absence] = line;
    if (!expected.contains({row.series.id, row.history})) {
      retired.push_back(render_name_cell(row, projects.size() > 1, true));
      continue;
    }
    lines.add(
        R"(<tr><td>{}<td data-sort="{}">{})",
        render_name_cell(row, projects.size() > 1,
                         labs[{row.series.project, row.series.page, row.series.form_factor}].size() > 1),
        -static_cast<int>(line.get_rank()),
        absence && row.status > Status::broken ? render_badge(*absence, Status::broken) : render_badge(row.status));
    for (const Metric metric : metrics) lines += row.cells.contains(metric) ? row.cells.at(metric) : Html("<td>");
    if (has_budgets) lines += row.budget.empty() ? Html("<td>") : row.budget;
    lines.add("<td>{}\n", row.sparkline);
  }
  std::vector<std::string_view> headers = {"Page", "Status"};
  for (const Metric metric : metrics) headers.push_back(get_label(metric));
  if (has_budgets) headers.emplace_back("Budget");
  headers.emplace_back("LCP, 90 days");
  Html html = render_card("", {}, render_table("pages sortable", headers, lines));
  if (!html.empty()) {
    html = Html(R"(<p class="legend">Core Web Vitals: <span class="rated good">good</span>)"
                R"(<span class="rated middling">needs improvement</span><span class="rated poor">poor</span>)"
                "Beneath each value is its change over a week, a month and a quarter.</p>{}",
                html);
  }
  return html += render_card("", Html("No longer measured"), render_list(retired));
}

}  // namespace tidemark
