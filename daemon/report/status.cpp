// What `ingest`, `import`, `status` and `changes` print.

#include <ranges>

#include "messages/names.h"
#include "report/advice.h"
#include "report/json.h"
#include "report/phrases.h"
#include "report/render.h"

namespace tidemark {
namespace {

constexpr std::size_t k_max_lines = 20;

template <class Items, class Describe>
void write_list(TextWriter& text, std::string_view title, const Items& items, const Describe& describe_item) {
  if (items.empty()) return;
  text.add_heading(title);
  for (const auto& item : items | std::views::take(k_max_lines)) text.add_line("  {}", describe_item(item));
  if (items.size() > k_max_lines)
    text.add_line("  and {} more; --format json has them all", items.size() - k_max_lines);
}

std::string describe_builds(const BuildGroup& group) {
  std::string_view meaning = group.is_base ? "the base branch" : "judged against the base branch";
  if (group.branch_is_directory) {
    meaning = "named after its directory, so it never enters a window; if it should, set base_branches or drop.layout";
  }
  return fmt::format("{} of project {} on {}: {}",
                     group.are_batches ? fmt::format("{} scheduled {}", group.build_count,
                                                     group.build_count == 1 ? "batch" : "batches")
                                       : format_count(group.build_count, "build"),
                     group.project, group.branch, meaning);
}

void write_ingest_statistics(TextWriter& text, const IngestStatistics& statistics) {
  write_list(text, "Builds", statistics.groups, describe_builds);
  auto invalid_run_groups = statistics.outcomes;
  std::erase_if(invalid_run_groups, [](const auto& group) { return group.reason.empty(); });
  write_list(text, "Runs set aside or remarked on", invalid_run_groups, [](auto& group) { return describe(group); });
  write_list(text, "Latest files that could not be used (all are in the artifacts view)", statistics.bad_files,
             [](auto& bad) { return describe(bad.get_file()); });
}

Json create_statistics_json(const IngestStatistics& statistics) {
  Json groups = Json::array();
  for (const BuildGroup& group : statistics.groups) {
    groups.push_back({{"project", group.project},
                      {"branch", group.branch},
                      {"is_base", group.is_base},
                      {"scheduled", group.are_batches},
                      {"builds", group.build_count},
                      {"note", describe_builds(group)}});
  }
  return {{"runs", statistics.count_runs()},        {"clean_runs", statistics.count_runs(Outcome::clean)},
          {"outcomes", statistics.outcomes},        {"builds", std::move(groups)},
          {"unusable_files", statistics.bad_files}, {"last_build", statistics.last_build}};
}

Json create_changes_json(const std::vector<BuildChange>& changes) {
  Json list = Json::array();
  for (const BuildChange& change : changes) {
    Json& entry = list.emplace_back(change.build);
    entry["last_good_sha"] = change.last_good ? change.last_good->sha : std::nullopt;
    entry["pages"] = change.causes.get_pages();
    entry["causes"] = describe_causes(change.causes);
    for (const auto& metric_change : change.metric_changes) {
      for (const auto& row : metric_change.rows) entry["series"].push_back(row);
    }
  }
  return list;
}

Json create_issues_json(const std::vector<OpenIssue>& items) {
  Json list = Json::array();
  for (const OpenIssue& item : items) {
    list.push_back(
        {{"kind", item.issue_kind}, {"since", item.since}, {"checks", item.checks}, {"reasons", describe(item)}});
  }
  return list;
}

std::vector<storage::SeriesRow> list_broken_series(const Overview& overview) {
  auto broken = overview.series;
  std::erase_if(broken, [](const auto& row) { return !row.is_broken; });
  return broken;
}

}  // namespace

std::string render(const IngestSummary& summary, Style style) {
  std::int64_t files = 0;
  std::vector<std::string> parts;
  Json counts = Json::object();
  for (const auto& [status, count] : summary.files) {
    files += count;
    parts.push_back(fmt::format("{} {}", count, get_name(status)));
    counts[get_name(status)] = count;
  }
  if (style.format == Format::json) {
    Json json = {{"folder", summary.directory}, {"dry_run", summary.is_dry_run}, {"files", counts}};
    json.update(create_statistics_json(summary.statistics));
    return dump(json);
  }
  TextWriter text(style);
  if (summary.is_dry_run) text.add_line("Dry run: nothing was stored.");
  if (files == 0) {
    text.add_line("No new or changed files in {}.", summary.directory);
  } else {
    text.add_line("Read {} in {}: {}.", format_count(files, "file"), summary.directory,
                  format_list(parts, parts.size()));
    text.add_line("{} of {} clean.", summary.statistics.count_runs(Outcome::clean),
                  format_count(summary.statistics.count_runs() - summary.statistics.count_runs(Outcome::duplicate) -
                                   summary.statistics.count_runs(Outcome::control),
                               "run"));
  }
  write_ingest_statistics(text, summary.statistics);
  return text.str();
}

std::string render(const ImportResult& imported, Style style) {
  std::vector<std::string> steps;
  for (const std::string& branch : imported.unknown_base_branches) {
    steps.push_back(fmt::format(
        "The server's base branch was {}. Add that to base_branches, or its builds form no baseline.", branch));
  }
  for (const std::string& project : imported.projects) {
    if (project != k_default_project)
      steps.push_back(fmt::format("Label later builds with --project {}, so that they go on from these.", project));
  }
  if (imported.build_count > 0) {
    steps.push_back(
        fmt::format("Steps in the old history are open regressions. To adopt those that lasted: tidemark accept "
                    "--before {} --reason imported",
                    Json(imported.last_time + std::chrono::seconds(1)).get<std::string>()));
  }
  if (style.format == Format::json) {
    Json json = {{"builds_in_file", imported.build_count},
                 {"unfinished_builds", imported.unfinished_build_count},
                 {"new_reports", imported.new_report_count},
                 {"projects", imported.projects},
                 {"next_steps", steps}};
    json.update(create_statistics_json(imported.statistics));
    return dump(json);
  }
  TextWriter text(style);
  text.add_line("Imported {} of {}; {} clean.", format_count(imported.new_report_count, "new report"),
                format_count(imported.build_count, "build"),
                format_count(imported.statistics.count_runs(Outcome::clean), "run"));
  if (imported.unfinished_build_count > 0)
    text.add_line("Left out {} whose upload has not ended.", format_count(imported.unfinished_build_count, "build"));
  write_ingest_statistics(text, imported.statistics);
  if (!steps.empty()) text.add_heading("Next");
  for (const std::string& step : steps) text.add_line("  {}", step);
  return text.str();
}

std::string render(const Overview& overview, Style style) {
  if (style.format == Format::json) {
    return dump({{"running", overview.is_daemon_running},
                 {"daemon", convert_to_nullable(overview.daemon_state)},
                 {"database", overview.database},
                 {"database_bytes", overview.database_bytes},
                 {"wal_bytes", overview.wal_bytes},
                 {"drop_folder", convert_to_nullable(overview.drop_directory)},
                 {"drop_folder_missing", overview.is_drop_directory_missing},
                 {"series", overview.series.size()},
                 {"recent", create_statistics_json(overview.recent)},
                 {"open", create_changes_json(overview.open)},
                 {"broken", list_broken_series(overview)},
                 {"open_items", create_issues_json(overview.open_issues)},
                 {"quiet", overview.overdue},
                 {"drift", overview.drift},
                 {"idle_budgets", describe(overview.unused_budgets)},
                 {"hook",
                  {{"events_waiting", overview.pending_event_count},
                   {"error", convert_to_nullable(overview.hook_error)},
                   {"events_given_up", overview.dropped_event_count},
                   {"last_given_up", convert_to_nullable(overview.last_dropped_event)}}}});
  }
  const auto format_size = [](std::uintmax_t bytes) { return format_value(Metric::bytes, static_cast<double>(bytes)); };
  constexpr std::uintmax_t k_large_wal_bytes = 32'000'000;
  TextWriter text(style);
  text.add_line("Daemon    {}", overview.is_daemon_running ? "running: " + overview.daemon_state : "not running");
  text.add_line("Directory {}{}", overview.drop_directory.empty() ? "none yet" : overview.drop_directory,
                overview.is_drop_directory_missing ? " is missing" : "");
  text.add_line("Database  {}, {} and a write-ahead log of {}{}", overview.database,
                format_size(overview.database_bytes), format_size(overview.wal_bytes),
                overview.wal_bytes > k_large_wal_bytes ? "; does a reader hold a transaction open?" : "");
  text.add_line("Lately    {} of the last {} clean; {} series", overview.recent.count_runs(Outcome::clean),
                format_count(overview.recent.count_runs() - overview.recent.count_runs(Outcome::duplicate) -
                                 overview.recent.count_runs(Outcome::control),
                             "run"),
                overview.series.size());
  if (const auto& last = overview.recent.last_build) {
    text.add_line("Last      {}, arrived {} ago", get_build_title(*last), format_duration(now() - last->last_arrival));
  }
  if (overview.pending_event_count > 0) {
    text.add_line("Hook      {} waiting; {}", format_count(overview.pending_event_count, "event"), overview.hook_error);
  }
  if (overview.dropped_event_count > 0)
    text.add_line("Hook      gave up {}; the last at {}", format_count(overview.dropped_event_count, "event"),
                  overview.last_dropped_event);
  write_ingest_statistics(text, overview.recent);
  for (const OpenIssue& item : overview.open_issues) {
    write_list(text, fmt::format("{} since {}", get_title(item.issue_kind), get_build_title(item.since)),
               describe(item), std::identity());
  }
  write_list(text, "Gone quiet", overview.overdue, describe_overdue);
  write_list(text, "Drift", overview.drift, [](auto& drift) { return describe(drift); });
  write_list(text, "Budgets that hold nothing", describe(overview.unused_budgets), std::identity());
  text.add_heading(overview.open.empty() ? "No regression is open." : "Open regressions");
  write_changes(text, overview.open);
  return text.str();
}

std::string render(const std::vector<BuildChange>& changes, Style style) {
  if (style.format == Format::json) return dump({{"changes", create_changes_json(changes)}});
  TextWriter text(style);
  if (changes.empty()) text.add_line("Nothing got slower or faster in that time.");
  write_changes(text, changes);
  return text.str();
}

}  // namespace tidemark
