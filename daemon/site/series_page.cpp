#include "site/series_page.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "messages/names.h"
#include "report/links.h"
#include "report/text.h"
#include "site/chart.h"
#include "site/parts.h"

namespace tidemark {
namespace {

// Consecutive builds with one status.
struct Episode {
  std::size_t first = 0;
  Html what;
  std::string reason;
  std::int64_t build_count = 1;
};

void add_episodes(const Timeline& timeline, Metric metric, std::vector<Episode>& episodes) {
  std::optional<Status> before;
  for (std::size_t i = 0; i < timeline.columns.size(); ++i) {
    const storage::ValueRow* row = timeline.columns[i].find_row(metric);
    if (row == nullptr || !row->status) continue;
    const bool continues = std::exchange(before, row->status) == row->status;
    if (row->status > Status::improvement) continue;
    if (continues) {
      ++episodes.back().build_count;
    } else {
      const bool has_metric = row->value || row->status != Status::broken;
      episodes.push_back(
          {i, Html("{} {}", render_badge(*row->status), has_metric ? get_label(metric) : ""), row->reason});
    }
  }
}

// Lists the chart's marks as a table, for readers without a pointer.
Html render_events(const Timeline& timeline) {
  std::vector<Episode> episodes;
  for (const Metric metric : timeline.list_metrics()) add_episodes(timeline, metric, episodes);
  for (std::size_t i = 0; i < timeline.columns.size(); ++i) {
    const Column& column = timeline.columns[i];
    if (column.is_excluded)
      episodes.push_back({i, render_badge("excluded", Status::warming), "Its runs count for nothing."});
    if (!column.upgrade.empty()) episodes.push_back({i, Html("upgrade"), "Now measured with " + column.upgrade + "."});
  }
  std::ranges::stable_sort(episodes, std::greater(), &Episode::first);
  std::vector<Html> rows;
  for (const auto& [first, what, reason, builds] : episodes) {
    const Build& build = *timeline.columns[first].build;
    Html row("<tr><td>{}<small>{}</small><td>{}<small>{}</small><td>{}\n", what,
             builds > 1 ? format_count(builds, "build") : "",
             render_link(k_subdirectory_prefix, get_build_path(build), get_short_name(build)),
             format_minute(build.time), reason);
    // A page that is broken as a whole is so for every metric.
    if (rows.empty() || rows.back().str() != row.str()) rows.push_back(std::move(row));
  }
  return render_card("", {}, render_long_table("", {"What", "From", "Why"}, rows));
}

Html render_metric_card(const Timeline& timeline, Metric metric, bool is_first_history) {
  Html title("{}", get_title(metric));
  if (const Column* latest = timeline.find_latest()) {
    title.add(R"( <span class="value">{}</span>)", format_optional(metric, latest->get_value(metric)));
    if (const auto status = latest->get_status(metric)) title.add(" {}", render_badge(*status));
  }
  if (const auto budget = timeline.budgets[metric])
    title.add(R"( <span class="muted">budget {}</span>)", format_value(metric, *budget));
  // A branch's link leads to whichever history comes first.
  if (is_first_history && timeline.history == History::scheduled)
    title.add(R"(<span id="{}"></span>)", get_chart_id(History::commits, metric));
  return Html(R"(<section id="{}">{}</section>)", get_chart_id(timeline.history, metric),
              render_card("", title, render_metric_charts(timeline, metric)));
}

Html render_history(const Catalog& catalog, const Timeline& timeline, bool is_first) {
  Html jumps;
  Html timings;
  Html others;
  for (const Metric metric : timeline.list_metrics()) {
    jumps.add(R"(<a href="#{}">{}</a> )", get_chart_id(timeline.history, metric), get_label(metric));
    (is_timing(metric) ? timings : others) += render_metric_card(timeline, metric, is_first);
    if (metric == Metric::bytes) others += render_card("", Html("Bytes by type"), render_bytes_charts(timeline));
  }
  timings += render_card("low", Html(R"(Slowness of the machine <span class="muted">against its usual speed</span>)"),
                         render_slowdown_charts(timeline));
  Html html(R"(<nav class="jumps" aria-label="Metrics">{}</nav>)", jumps);
  html += wrap_with_builds(timeline, timings += others);
  html += render_section("Decisions", render_decisions_table(k_subdirectory_prefix, catalog, timeline.decisions));
  return html += render_section("Events", render_events(timeline));
}

}  // namespace

std::string render_series_page(const Catalog& catalog, std::span<const Timeline> timelines) {
  const Series& series = timelines.front().series;
  Html body(R"(<h1>{}</h1><p class="muted">Project {} · {} · {}</p>{})", series.page, series.project,
            get_device_name(series), series.lab, render_chart_legend());
  for (const Timeline& timeline : timelines) {
    body += render_section(timeline.history == History::scheduled ? "Scheduled batches" : "Commits of the base branch",
                           render_history(catalog, timeline, &timeline == timelines.data()));
  }
  return render_html_page(series.page, k_subdirectory_prefix, body);
}

}  // namespace tidemark
