// Two builds side by side, as text, Markdown and JSON.

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "messages/reasons.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/phrases.h"
#include "report/render.h"

namespace tidemark {
namespace {

std::string get_title(const BuildDiff& diff) {
  return fmt::format("from {} to {}", get_build_title(diff.before), get_build_title(diff.after));
}

std::string format_heading(const PageDiff& page, const BuildDiff& diff) {
  const bool shows_lab =
      std::ranges::any_of(diff.pages, [&](auto& other) { return other.series.lab != page.series.lab; });
  return fmt::format("{}{}: {} and {} clean runs", page.series.page, shows_lab ? " (" + page.series.lab + ")" : "",
                     page.before->runs.size(), page.after->runs.size());
}

std::vector<std::string> format_cells(const MetricDiff& row) {
  return {std::string(get_name(row.metric)), format_optional(row.metric, row.before),
          format_optional(row.metric, row.after),
          row.difference ? format_change(row.metric, *row.before, *row.after) : "",
          std::string(describe_difference(row))};
}

void write_text(TextWriter& text, const BuildDiff& diff) {
  text.add_heading("Compared " + get_title(diff));
  for (const PageDiff& page : diff.pages) {
    text.add_heading(format_heading(page, diff));
    std::vector<TextWriter::Row> rows = {{{"METRIC", "BEFORE", "AFTER", "CHANGE", "WHICH IS"}}};
    for (const MetricDiff& metric : page.metrics) {
      auto& row = rows.emplace_back(TextWriter::Row{format_cells(metric)});
      if (metric.difference == Difference::worse) row.status = Status::fail;
      if (metric.difference == Difference::better) row.status = Status::improvement;
    }
    if (rows.size() > 1) text.add_table("lrrrl", std::move(rows));
    for (const Cause& cause : page.causes) text.add_line("  - {}", describe(cause));
  }
}

std::string format_markdown(const PageDiff& page, const BuildDiff& diff) {
  std::string text =
      fmt::format("\n#### {}\n\n| Metric | Before | After | Change | Which is |\n|---|--:|--:|--:|---|\n",
                  escape_markdown(truncate_utf8(format_heading(page, diff), 500)));
  for (const MetricDiff& metric : page.metrics) {
    const auto cells = format_cells(metric);
    text += fmt::format("| {0} | {1} | {2} | {3} | {5}{4}{5} |\n", escape_markdown(cells[0]), cells[1], cells[2],
                        cells[3], cells[4], metric.difference >= Difference::worse ? "**" : "");
  }
  if (!page.causes.empty()) text += '\n';
  for (const Cause& cause : page.causes) text += fmt::format("- {}\n", escape_markdown(describe(cause)));
  return text;
}

std::string render_markdown(const std::vector<BuildDiff>& all) {
  constexpr std::size_t k_max_bytes = 60'000;  // A comment on a pull request holds 65,536 characters.
  std::string text;
  for (const BuildDiff& diff : all) {
    text += fmt::format("{}### tidemark {}\n", text.empty() ? "" : "\n",
                        escape_markdown(truncate_utf8(get_title(diff), 500)));
    for (const PageDiff& page : diff.pages) {
      const std::string more = format_markdown(page, diff);
      if (text.size() + more.size() > k_max_bytes) return text + "\n… and more pages, which the text output has.\n";
      text += more;
    }
  }
  return text;
}

std::string render_json(const std::vector<BuildDiff>& all) {
  Json json = {{"before", all.front().before}, {"after", all.front().after}, {"pages", Json::array()}};
  for (const BuildDiff& diff : all) {
    for (const PageDiff& page : diff.pages) {
      Json entry = {{"project", page.series.project},
                    {"page", page.series.page},
                    {"lab", page.series.lab},
                    {"runs_before", page.before->runs.size()},
                    {"runs_after", page.after->runs.size()},
                    {"metrics", Json::array()},
                    {"causes", Json::array()}};
      for (const auto& [metric, before, after, difference] : page.metrics) {
        entry["metrics"].push_back(
            {{"metric", metric}, {"before", before}, {"after", after}, {"difference", difference}});
      }
      for (const Cause& cause : page.causes) entry["causes"].push_back(describe(cause));
      json["pages"].push_back(std::move(entry));
    }
  }
  return dump(json);
}

}  // namespace

std::string render(const std::vector<BuildDiff>& all, Style style) {
  if (style.format == Format::json) return render_json(all);
  if (style.format == Format::markdown) return render_markdown(all);
  TextWriter text(style);
  for (const BuildDiff& diff : all) write_text(text, diff);
  return text.str();
}

}  // namespace tidemark
