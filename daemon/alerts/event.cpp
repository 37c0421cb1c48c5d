
#include "alerts/event.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "messages/names.h"
#include "parsers/url.h"
#include "report/advice.h"
#include "report/json.h"
#include "report/links.h"
#include "report/phrases.h"
#include "report/render.h"

namespace tidemark {
namespace {

std::string describe_recovery(const Recovery& recovery) {
  if (!recovery.series) return "Recovered: its builds can be judged again";
  std::string what = recovery.issue_kind ? "is no longer broken" : "is measured again";
  if (recovery.metric) what = fmt::format("is within its budget for {} again", get_name(*recovery.metric));
  return fmt::format("Recovered: {} {}", describe(*recovery.series), what);
}

std::string get_link(const Alert& alert) {
  return alert.site_url.empty() ? "" : alert.site_url + (alert.build ? get_build_path(*alert.build) : "index.html");
}

Json create_problems_json(const Alert& alert) {
  return alert.unjudged ? Json(describe_errors(*alert.unjudged)) : Json::array();
}

std::string get_text(const Alert& alert) {
  constexpr std::size_t k_max_others = 10;
  std::vector<std::string> lines = {alert.build ? "tidemark: " + get_build_title(*alert.build)
                                                : fmt::format("tidemark: {} series gone quiet", alert.overdue.size())};
  for (const BuildChange& change : alert.opened) {
    lines.push_back("Regression since " + describe_origin(change));
    for (const auto& metric_change : change.metric_changes) lines.push_back("- " + describe(metric_change));
    for (const auto& cause : describe_causes(change.causes)) lines.push_back("- why: " + cause);
  }
  for (const BuildChange& change : alert.ended) {
    lines.push_back("End of the regression since " + describe_origin(change));
    for (const auto& metric_change : change.metric_changes) lines.push_back("- " + describe(metric_change));
  }
  std::vector<std::string> others;
  for (const auto& check : alert.broken) others.push_back(fmt::format("Broken: {}: {}", check.page, check.reason));
  for (const auto& check : alert.over_budget) {
    others.push_back(fmt::format("Over a budget: {}: {}", format_check_name(check), check.diagnostics.summary));
  }
  if (alert.unjudged) {
    for (const auto& error : describe_errors(*alert.unjudged)) others.push_back("Not judged: " + error.cause);
  }
  for (const Recovery& recovery : alert.recovered) others.push_back(describe_recovery(recovery));
  for (const auto& series : alert.overdue) others.push_back("- " + describe_overdue(series));
  lines.append_range(others | std::views::take(k_max_others));
  if (others.size() > k_max_others) lines.push_back(fmt::format("and {} more", others.size() - k_max_others));
  if (alert.build && is_http_url(alert.build->url)) lines.push_back(alert.build->url);
  for (std::string& line : lines) line = escape_control_characters(line);
  // Discord takes 2,000 characters, and a script may add a few.
  constexpr std::size_t k_max_bytes = 1800;
  const std::string text = fmt::format("{}", fmt::join(lines, "\n"));
  const std::string link = alert.site_url.empty() ? "" : "\n" + std::string(truncate_utf8(get_link(alert), 500));
  const std::size_t room = k_max_bytes - link.size();
  return (text.size() <= room ? text : std::string(truncate_utf8(text, room)) + "\n… see `tidemark status`") + link;
}

Json create_changes_json(const std::vector<BuildChange>& changes) {
  Json rows = Json::array();
  for (const BuildChange& change : changes) {
    for (const auto& metric_change : change.metric_changes) {
      for (const auto& row : metric_change.rows) rows.emplace_back(row)["first_sha"] = change.build.sha;
    }
  }
  return rows;
}

Json create_event_json(const Alert& alert) {
  Json json = {{"event", alert.build ? "build" : "quiet"},
               {"text", get_text(alert)},
               {"link", convert_to_nullable(get_link(alert))}};
  if (alert.build) {
    json.update(Json(*alert.build));
    json.update({{"verdict", alert.verdict},
                 {"opened", create_changes_json(alert.opened)},
                 {"ended", create_changes_json(alert.ended)},
                 {"broken", alert.broken},
                 {"over_budget", alert.over_budget},
                 {"problems", create_problems_json(alert)},
                 {"recovered", Json::array()}});
    for (const auto& [issue_kind, series, metric] : alert.recovered) {
      json["recovered"].push_back({{"from", issue_kind ? get_name(*issue_kind) : "quiet"},
                                   {"page", series ? Json(series->page) : Json()},
                                   {"lab", series ? Json(series->lab) : Json()},
                                   {"metric", metric}});
    }
  } else {
    json["quiet"] = alert.overdue;
  }
  return json;
}

}  // namespace

std::string format_event(const Alert& alert) { return dump(create_event_json(alert)); }

std::string create_sample_event() {
  const Build build{
      .name = "9fceb02-00000000", .project = "default", .branch = "main", .sha = "9fceb02", .time = now()};
  const storage::ChangeRow row{.series = {.project = "default",
                                          .page = "https://shop.example/",
                                          .lab = "lighthouse",
                                          .form_factor = FormFactor::phone},
                               .direction = Direction::worse,
                               .since = build.time,
                               .build_count = 1,
                               .value = 3100,
                               .median = 2400};
  Json json = create_event_json(
      {.build = build, .verdict = Status::fail, .opened = {{build, {}, {{row.metric, row.direction, {row}}}}}});
  json["event"] = "test";
  json["text"] = "This is a test of the hook; nothing is wrong.\n" + json["text"].get<std::string>();
  return dump(json);
}

}  // namespace tidemark
