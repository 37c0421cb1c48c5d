// What `replay` prints.

#include <fmt/compile.h>

#include <set>

#include "messages/names.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/render.h"

namespace tidemark {
namespace {

double compute_percent(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string render_csv(const Replay& replay) {
  std::string csv = "page,metric,index,value,status\n";
  for (const ReplayedPage& page : replay.pages) {
    for (const Metric metric : page.checks.list_keys()) {
      const std::string start = fmt::format("{},{},", escape_csv(page.page), get_name(metric));
      for (std::size_t index = 0; const auto& [value, status] : page.checks[metric]) {
        csv += fmt::format(FMT_COMPILE("{}{},{},{}\n"), start, index++, value ? fmt::to_string(*value) : "",
                           get_name(status));
      }
    }
  }
  return csv;
}

std::string render_json(const Replay& replay, const std::vector<SweepCell>& sweep) {
  Json json = {{"verdicts", Json::object()}, {"changed", Json::array()}, {"sweep", Json::array()}};
  const FalseAlarms& found = replay.false_alarms;
  json["false_alarms"] = {{"base_builds", found.build_count},
                          {"false_alarms", found.false_alarm_count},
                          {"percent", compute_percent(found.false_alarm_count, found.build_count)},
                          {"doubts", found.suspect_count}};
  json["sensitivity"] = Json::array();
  for (const ReplayedPage& page : replay.pages) {
    for (const Metric metric : page.sensitivity.list_keys()) {
      const auto& known = page.sensitivity[metric];
      if (!known) continue;
      json["sensitivity"].push_back({{"page", page.page},
                                     {"metric", metric},
                                     {"level", known->level},
                                     {"smallest_regression", known->min_effect},
                                     {"runs", known->run_count},
                                     {"with_twice_the_runs", known->min_effect_with_double_runs},
                                     {"more_runs_help", known->benefits_from_more_runs()}});
    }
  }
  for (const auto& [status, count] : replay.verdicts) json["verdicts"][get_name(status)] = count;
  for (const auto& [build, stored, replayed] : replay.changed) {
    json["changed"].emplace_back(build).update({{"stored", stored}, {"replayed", replayed}});
  }
  for (const SweepCell& cell : sweep) {
    json["sweep"].push_back({{"window", cell.window},
                             {"k", cell.k},
                             {"builds", cell.build_count},
                             {"failed_builds", cell.failed_build_count},
                             {"steps", cell.step_count},
                             {"flagged_at_once", cell.flagged_step_count},
                             {"failed_by_third", cell.failed_step_count}});
  }
  return dump(json);
}

void write_false_alarms(TextWriter& text, const FalseAlarms& found) {
  if (found.build_count == 0) return;
  text.add_heading(fmt::format("False alarms: {:.1f}% of {}",
                               compute_percent(found.false_alarm_count, found.build_count),
                               format_count(found.build_count, "base build")));
  text.add_line("  These failed for a step that was over within three builds, on a page whose weight had not changed.");
  text.add_line("  A real regression that was reverted as soon counts too. {:.1f}% were asked to measure again.",
                compute_percent(found.suspect_count, found.build_count));
}

void write_sensitivity(TextWriter& text, const std::vector<ReplayedPage>& pages) {
  constexpr std::size_t k_max_pages = 50;
  std::vector<TextWriter::Row> rows = {{{"PAGE"}}};
  std::set<Metric> metrics;
  for (const ReplayedPage& page : pages) {
    for (const Metric metric : page.sensitivity.list_keys()) {
      if (page.sensitivity[metric]) metrics.insert(metric);
    }
  }
  for (const Metric metric : metrics) rows[0].cells.emplace_back(get_name(metric));
  rows[0].cells.emplace_back("MORE RUNS");
  for (const ReplayedPage& page : pages) {
    if (rows.size() > k_max_pages || page.sensitivity == decltype(page.sensitivity)()) continue;
    auto& cells = rows.emplace_back(TextWriter::Row{{page.page}}).cells;
    std::vector<std::string> helped;
    for (const Metric metric : metrics) {
      const auto& known = page.sensitivity[metric];
      cells.push_back(known ? format_value(metric, known->min_effect) : "");
      if (known && known->benefits_from_more_runs())
        helped.push_back(
            fmt::format("{} {}", get_name(metric), format_value(metric, known->min_effect_with_double_runs)));
    }
    cells.push_back(helped.empty() ? "would not help" : "twice as many: " + format_list(helped));
  }
  if (rows.size() == 1) return;
  text.add_heading(rows.size() > k_max_pages
                       ? "The smallest regression that would fail, on the first pages; --format json has all"
                       : "The smallest regression that would fail");
  text.add_table("l" + std::string(metrics.size(), 'r') + "l", std::move(rows));
}

void write_sweep(TextWriter& text, const std::vector<SweepCell>& sweep) {
  text.add_heading("Other windows and k, with steps of 30% (and at least three floors) put into the history");
  std::vector<TextWriter::Row> rows = {
      {{"WINDOW", "K", "BUILDS THAT FAIL", "STEPS", "FLAGGED AT ONCE", "FAILED BY THIRD BUILD"}}};
  const auto format_share = [](std::int64_t part, std::int64_t whole) {
    return fmt::format("{:.1f}%", compute_percent(part, whole));
  };
  for (const SweepCell& cell : sweep) {
    rows.push_back(
        {{fmt::to_string(cell.window), fmt::to_string(cell.k), format_share(cell.failed_build_count, cell.build_count),
          fmt::to_string(cell.step_count), format_share(cell.flagged_step_count, cell.step_count),
          format_share(cell.failed_step_count, cell.step_count)}});
  }
  text.add_table("rrrrrr", std::move(rows));
}

}  // namespace

std::string render(const Replay& replay, const std::vector<SweepCell>& sweep, Style style) {
  if (style.format == Format::csv) return render_csv(replay);
  if (style.format == Format::json) return render_json(replay, sweep);
  TextWriter text(style);
  std::int64_t builds = 0;
  for (const auto& [status, count] : replay.verdicts) builds += count;
  text.add_heading(fmt::format("{} of {} series", format_count(builds, "build"), replay.pages.size()));
  std::vector<TextWriter::Row> rows = {{{"VERDICT", "BUILDS", "SHARE"}}};
  for (const auto& [status, count] : replay.verdicts) {
    rows.push_back(
        {{std::string(get_name(status)), fmt::to_string(count), fmt::format("{:.1f}%", compute_percent(count, builds))},
         status});
  }
  if (builds > 0) text.add_table("lrr", rows);
  write_false_alarms(text, replay.false_alarms);
  write_sensitivity(text, replay.pages);

  if (!replay.changed.empty()) {
    constexpr std::size_t k_max_changed = 30;
    text.add_heading(
        fmt::format("{} would get another verdict; the latest:", format_count(std::ssize(replay.changed), "build")));
    rows = {{{"REPLAYED", "STORED", "BUILD", "TIME"}}};
    for (const auto& [build, stored, replayed] :
         std::span(replay.changed).last(std::min(k_max_changed, replay.changed.size()))) {
      rows.push_back({{std::string(get_name(replayed)), std::string(get_name(stored)), get_build_title(build),
                       format_time(build.time)},
                      replayed});
    }
    text.add_table("llll", rows);
  }
  if (sweep.empty()) {
    text.add_heading("Try other settings with --set gate.window=20, or compare many with --sweep.");
  } else {
    write_sweep(text, sweep);
  }
  return text.str();
}

}  // namespace tidemark
