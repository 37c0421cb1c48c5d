#include "site/build_tables.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "labeling/duplicates.h"
#include "messages/names.h"
#include "messages/reasons.h"
#include "report/phrases.h"
#include "site/chart.h"
#include "site/parts.h"

namespace tidemark {
namespace {

// With more pages than this, those without a change get only a table row.
constexpr std::size_t k_max_pages_in_full = 4;

constexpr std::array k_summary_metrics = {Metric::lcp, Metric::fcp, Metric::tbt,
                                          Metric::inp, Metric::cls, Metric::bytes};

// One page of the build.
struct ShownPage {
  const PageDiff& page;
  std::vector<const storage::CheckRow*> checks;  // Worst first.
  History history;

  [[nodiscard]] const storage::CheckRow* find_check(Metric metric) const {
    const auto found = std::ranges::find(checks, metric, &storage::CheckRow::metric);
    return found == checks.end() ? nullptr : *found;
  }

  [[nodiscard]] bool has_content() const {
    const auto is_step = [](const MetricDiff& row) { return row.difference >= Difference::worse; };
    return (!checks.empty() && checks.front()->status < Status::warming) || std::ranges::any_of(page.metrics, is_step);
  }

  // A page that only branches have measured has no charts.
  [[nodiscard]] Html render_name(bool names_lab) const {
    const Series& series = page.series;
    const bool has_charts = history != History::branch || !page.before->series.page.empty() ||
                            std::ranges::any_of(checks, [](auto* each) { return each->median.has_value(); });
    Html html = has_charts ? render_series_link(k_subdirectory_prefix, series, series.page) : Html("{}", series.page);
    return names_lab ? html.add("<small>{}</small>", series.lab) : html;
  }

  [[nodiscard]] Html render_status() const {
    if (!checks.empty()) return render_badge(checks.front()->status);
    return render_badge(page.after->series.page.empty() ? "not measured" : "no checks", Status::warming);
  }
};

// The base's runs above this build's, on the band.
Html render_run_plot(const PageDiff& page, Metric metric, const storage::CheckRow* check) {
  Extent extent;
  for (const auto& side : {page.before, page.after}) {
    for (const CleanRun& run : side->runs) extent.add(run.metrics[metric]);
  }
  const bool has_band = check != nullptr && check->median;
  if (has_band) {
    extent.add(check->lower);
    extent.add(check->upper);
  }
  const Axis axis = create_axis(metric, extent);
  const auto format_dots = [&](const SeriesRuns& side, int y) {
    std::string path;
    for (const CleanRun& run : side.runs) {
      if (const auto value = run.metrics[metric])
        fmt::format_to(std::back_inserter(path), FMT_COMPILE("M{} {}h.1"), axis.convert_to_units(*value), y);
    }
    return path;
  };
  Bars band;
  if (has_band) band.add(axis.convert_to_units(*check->lower), axis.convert_to_units(*check->upper), 0, k_box);
  return render_scaled_svg(Html(R"({}<path class="dots base" d="{}"/><path class="dots" d="{}"/>)",
                                band.render_path("band"), format_dots(*page.before, k_box / 4),
                                format_dots(*page.after, k_box * 3 / 4)));
}

Html render_page_card(const ShownPage& shown, bool names_lab) {
  Html rows;
  for (const MetricDiff& row : shown.page.metrics) {
    const storage::CheckRow* check = shown.find_check(row.metric);
    // The gate may have pooled more attempts.
    const bool is_settled = row.difference == Difference::unclear && check != nullptr &&
                            (check->status == Status::fail || check->status == Status::improvement);
    rows.add(R"(<tr><td>{}<td>{}<td><b>{}</b><td>{}<small class="{}">{}</small><td>{}<td class="runs">{})"
             "\n",
             get_label(row.metric), format_optional(row.metric, row.before), format_optional(row.metric, row.after),
             row.difference ? format_change(row.metric, *row.before, *row.after) : "",
             row.difference ? get_name(*row.difference) : "",
             row.difference && !is_settled ? describe_difference(row) : "",
             check == nullptr ? Html() : render_badge(check->status), render_run_plot(shown.page, row.metric, check));
  }
  std::vector<std::string> lines;
  for (const storage::CheckRow* check : shown.checks) {
    const bool is_whole = invalidates_series(check->diagnostics.reason_code);
    if (!check->reason.empty() && (!is_whole || lines.empty()))
      lines.push_back(is_whole ? check->diagnostics.summary
                               : fmt::format("{}: {}", get_label(check->metric), check->diagnostics.summary));
  }
  Html content = render_list(lines);
  content += render_table(
      "figures", {"Metric", "Base", "This build", "Change", "Check", "Runs of the base, and of this build"}, rows);
  lines.clear();
  for (const Cause& cause : shown.page.causes) lines.push_back(describe(cause));
  if (!lines.empty()) content.add("<h4>What changed</h4>{}", render_list(lines));
  return render_card("", Html("{} {}", shown.render_status(), shown.render_name(names_lab)),
                     content.empty() ? Html("<p></p>") : content);
}

Html render_summary_row(const ShownPage& shown, std::span<const Metric> metrics, bool names_lab) {
  Html row("<tr><td>{}", shown.render_name(names_lab));
  for (const Cause& cause : shown.page.causes) row.add("<small>{}</small>", describe(cause));
  row.add("<td>{}", shown.render_status());
  for (const Metric metric : metrics) {
    const auto found = std::ranges::find(shown.page.metrics, metric, &MetricDiff::metric);
    const MetricDiff own = found == shown.page.metrics.end() ? MetricDiff() : *found;
    row.add("<td>{}<small>{}</small>", format_optional(metric, own.after), format_optional(metric, own.before));
  }
  return row.add("<td class=\"runs\">{}\n", render_run_plot(shown.page, Metric::lcp, shown.find_check(Metric::lcp)));
}

Html render_run_row(const storage::RunRow& run, std::span<const Metric> metrics, const std::string& url) {
  const std::string time = format_time(run.time).substr(11);
  Html row("<tr><td>{}", url.empty() ? Html("{}", time) : render_external_link(url, time));
  if (run.outcome != Outcome::clean) row.add(" <b>{}</b>", run.outcome);
  if (!run.reason.empty()) row.add("<small>{}</small>", run.reason);
  for (const Metric metric : metrics)
    row.add("<td>{}", format_optional(metric, run.metrics[std::to_underlying(metric)]));
  return run.slowdown_factor ? row.add("<td>{:.2f}×\n", *run.slowdown_factor) : row.add("<td>\n");
}

template <class Has>
std::vector<Metric> select_summary_metrics(const Has& has) {
  std::vector<Metric> metrics;
  std::ranges::copy_if(k_summary_metrics, std::back_inserter(metrics), has);
  return metrics;
}

std::vector<std::string_view> create_headers(std::vector<std::string_view> first, std::span<const Metric> metrics,
                                             std::string_view last) {
  for (const Metric metric : metrics) first.push_back(get_label(metric));
  first.push_back(last);
  return first;
}

}  // namespace

Html render_page_diffs(const GateResult& result, const BuildDiff& diff) {
  std::map<SeriesId, std::vector<const storage::CheckRow*>> checks;
  for (const auto& check : result.checks) checks[check.series].push_back(&check);
  std::multimap<Status, ShownPage> pages;
  bool names_lab = false;
  for (const PageDiff& page : diff.pages) {
    const auto& own = checks[page.series.id];
    pages.emplace(own.empty() ? Status::pass : own.front()->status, ShownPage{page, own, result.build->history});
    names_lab |= page.series.lab != diff.pages.front().series.lab;
  }
  const auto metrics = select_summary_metrics([&](Metric metric) {
    return std::ranges::any_of(diff.pages, [&](const PageDiff& page) {
      return std::ranges::contains(page.metrics, metric, &MetricDiff::metric);
    });
  });
  Html cards;
  Html rows;
  for (const auto& [status, shown] : pages) {
    if (shown.has_content() || pages.size() <= k_max_pages_in_full) {
      cards += render_page_card(shown, names_lab);
    } else {
      rows += render_summary_row(shown, metrics, names_lab);
    }
  }
  return cards += render_card(
             "", Html(R"(Pages with no clear difference <span class="muted">the base's value is beneath</span>)"),
             render_table("figures", create_headers({"Page", "Check"}, metrics, "Runs of LCP"), rows));
}

Html render_runs_card(storage::Database& db, const Build& attempt, const Html& facts, const std::string& files_url) {
  auto runs = storage::load_run_rows(db, attempt.id);
  std::erase_if(runs, [](const auto& run) { return run.reason == k_same_run_reason; });
  if (runs.empty()) return {};
  std::ranges::stable_sort(runs, {}, [](const auto& run) { return std::pair(run.series, run.time); });
  const auto metrics = select_summary_metrics([&](Metric metric) {
    return std::ranges::any_of(runs,
                               [&](const auto& run) { return run.metrics[std::to_underlying(metric)].has_value(); });
  });
  auto files = files_url.empty() ? std::map<RunNumber, std::string>() : storage::load_run_file_paths(db, attempt.id);
  Html rows;
  SeriesId last{};
  for (const storage::RunRow& run : runs) {
    if (std::exchange(last, run.series) != run.series) {
      const Series series = storage::load_series(db, run.series);
      rows.add(R"(<tr><th colspan="{}">{} on {})", metrics.size() + 2, series.page, get_device_name(series));
    }
    const auto file = files.find(run.number);
    rows += render_run_row(run, metrics,
                           file == files.end() ? "" : files_url + escape_url_path(unescape_bytes(file->second)));
  }
  return Html("<details class=\"card\"{}><summary><b>Each run</b>: {}</summary>{}{}</details>\n",
              runs.size() <= 25 || attempt.clean_run_count == 0 ? " open" : "", format_run_count(attempt), facts,
              render_table("figures",
                           create_headers({files.empty() ? "Run" : "Run and its report"}, metrics, "Slowness"), rows));
}

}  // namespace tidemark
