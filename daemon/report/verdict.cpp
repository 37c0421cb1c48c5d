// A verdict as text, JSON, Markdown, JUnit and a list of URLs.

#include <algorithm>
#include <functional>
#include <ranges>

#include "parsers/url.h"
#include "report/accept_file.h"
#include "report/advice.h"
#include "report/certainty.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/links.h"
#include "report/phrases.h"
#include "report/render.h"

namespace tidemark {
namespace {

// Beyond this many, checks that need no attention are only counted.
constexpr std::size_t k_max_rows = 40;

std::string format_headline(const GateResult& result) {
  return fmt::format("{}: {}",
                     result.get_own_exit_code() == ExitCode::unjudged ? "cannot judge" : get_name(result.status),
                     result.title);
}

std::string format_totals(const GateResult& result) {
  if (!result.build) return format_status_counts(result.checks);
  return fmt::format("{}; {}; build {}", format_status_counts(result.checks), format_run_count(*result.build),
                     result.build->name);
}

std::vector<std::string> format_summary_lines(const GateResult& result) {
  std::vector<std::string> lines;
  for (const auto& line : {describe_certainty(result), describe_base(result), describe_snapshot(result)}) {
    if (line) lines.push_back(*line);
  }
  return lines;
}

std::vector<std::string> describe_runs(const GateResult& result) {
  auto lines = describe_outliers(result);
  for (const auto& group : result.invalid_run_groups) lines.push_back(describe(group));
  return lines;
}

void write_text(TextWriter& text, const GateResult& result) {
  text.add_heading(format_headline(result), result.status);
  if (!result.checks.empty()) text.add_line("{}", format_totals(result));
  for (const std::string& line : format_summary_lines(result)) text.add_line("{}", line);
  for (const ErrorMessage& error : describe_errors(result)) {
    text.add_line("  {}", error.cause);
    text.add_line("    next: {}", error.next_step);
  }
  const bool shows_lab = has_multiple_labs(result.checks);
  std::vector<TextWriter::Row> rows = {{{"STATUS", "PAGE", "LAB", "METRIC", "VALUE", "MEDIAN", "BAND"}}};
  for (const auto& check : result.checks) {
    if (result.checks.size() > k_max_rows && check.status >= Status::warming) break;
    rows.push_back({{std::string(get_name(check.status)), check.page, shows_lab ? check.lab : "",
                     std::string(get_name(check.metric)), format_optional(check.metric, check.value),
                     format_optional(check.metric, check.median), format_band(check.metric, check.lower, check.upper)},
                    check.status});
  }
  if (rows.size() > 1) {
    text.add_heading("");
    text.add_table("llllrrl", std::move(rows));
  }
  const auto write_section = [&](std::string_view title, const auto& items, const auto& describe_item) {
    if (!items.empty()) text.add_heading(title);
    for (const auto& item : items) text.add_line("  {}", describe_item(item));
  };
  write_section("Why", select_checks_with_reasons(result.checks),
                [](auto& check) { return format_check_name(check) + ": " + check.diagnostics.summary; });
  write_section("What changed", describe_causes(result), std::identity());
  write_section("Runs", describe_runs(result), std::identity());
  write_section("Drift, which fails nothing", result.drift, [](auto& drift) { return describe(drift); });
  write_section("Budgets that hold nothing", describe(result.unused_budgets), std::identity());
  write_section("Measure again", list_suspect_pages(result), std::identity());
  write_section("Next", list_advice(result), std::identity());
}

std::string render_text(const GateResult& result, Style style) {
  TextWriter text(style);
  for (const GateResult* part : result.list_project_results()) write_text(text, *part);
  const auto file = suggest_accept_file(result);
  if (!file) return text.str();
  text.add_heading(fmt::format("If it is intentional, commit this with your own reason as {}", file->path));
  return text.str() + file->text;
}

Json create_json(const GateResult& result) {
  Json json = {{"verdict", result.status}, {"exit_code", static_cast<int>(result.get_exit_code())}};
  if (result.build) json.update(Json(*result.build));
  if (result.is_settled) json["settled"] = result.is_settled;
  json["problems"] = describe_errors(result);
  json["looks"] = result.attempt_count;
  json["slowness"] = result.slowdown_factor;
  json["measure_again"] = result.retry_urls;
  json["undecided"] = result.undecided_pages;
  json["causes"] = describe_causes(result);
  json["checks"] = result.checks;
  json["set_aside"] = result.invalid_run_groups;
  json["drift"] = result.drift;
  json["idle_budgets"] = describe(result.unused_budgets);
  json["accept_files"] = result.accept_files;
  if (const auto base = describe_base(result)) json["base"] = *base;
  return json;
}

// Its lists are over all projects, and its other fields are the worst project's.
std::string render_json(const GateResult& result) {
  Json json;
  for (const GateResult* part : result.list_project_results()) {
    Json own = create_json(*part);
    for (Json& check : own["checks"]) check["project"] = part->build ? Json(part->build->project) : Json();
    if (json.is_null()) {
      json = own;
    } else {
      for (const char* list : {"problems", "measure_again", "undecided", "causes", "checks", "set_aside", "drift"}) {
        json[list].insert(json[list].end(), own[list].begin(), own[list].end());
      }
    }
    if (part->build) json["projects"].push_back({{"project", part->build->project}, {"verdict", part->status}});
  }
  if (const auto file = suggest_accept_file(result)) json["accept_file"] = {{"path", file->path}, {"text", file->text}};
  return dump(json);
}

// A comment on a pull request holds 65,536 characters, so each part stops short of its share.
std::string format_markdown_table(const GateResult& result, const std::vector<storage::CheckRow>& checks,
                                  const std::string& site_url, std::size_t max_bytes) {
  const bool shows_lab = has_multiple_labs(result.checks);
  std::string table = "| Status | Page | Metric | Value | Band | Why |\n|---|---|---|--:|---|---|\n";
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const storage::CheckRow& check = checks[i];
    std::string metric =
        is_core_metric(check.metric) ? std::string(get_name(check.metric)) : escape_markdown(get_name(check.metric));
    if (!site_url.empty() && check.median && !check.reason.empty()) {
      metric = fmt::format(
          "[{}]({}{})", metric, site_url,
          get_chart_path(result.build->project, check.page, check.lab, result.build->history, check.metric));
    }
    const std::string row =
        fmt::format("| {1}{0}{1} | {2}{3} | {4} | {5} | {6} | {7} |\n", get_name(check.status),
                    check.status <= Status::suspect ? "**" : "", escape_markdown(truncate_utf8(check.page, 300)),
                    shows_lab ? " " + escape_markdown(truncate_utf8(check.lab, 200)) : "", metric,
                    format_optional(check.metric, check.value), format_band(check.metric, check.lower, check.upper),
                    escape_markdown(truncate_utf8(check.diagnostics.summary, 1000)));
    if (table.size() + row.size() > max_bytes) return table + fmt::format("\n… and {} more.\n", checks.size() - i);
    table += row;
  }
  return table;
}

std::string format_markdown(const GateResult& result, const std::string& site_url, std::size_t shares) {
  std::string lead;
  for (const std::string& line : format_summary_lines(result)) lead += ' ' + line;
  std::string text =
      fmt::format("### tidemark {}\n\n{}.{}\n\n", escape_markdown(truncate_utf8(format_headline(result), 300)),
                  format_totals(result), lead);
  const auto write_list = [&](const auto& items, const auto& describe_item) {
    for (const auto& item : items | std::views::take(shares > 1 ? 3 : 12)) {
      text.append("- ").append(escape_markdown(truncate_utf8(describe_item(item), 500))) += '\n';
    }
    if (!items.empty()) text += '\n';
  };
  write_list(describe_errors(result),
             [](auto& error) { return fmt::format("Not judged: {}. Next: {}.", error.cause, error.next_step); });
  auto notable = select_checks_with_reasons(result.checks);
  auto passing_checks = result.checks;
  std::erase_if(passing_checks, [](const auto& check) { return !check.reason.empty(); });
  if (!notable.empty()) text.append(format_markdown_table(result, notable, site_url, 20'000 / shares)) += '\n';
  write_list(describe_causes(result), [](auto& cause) { return "Changed: " + cause; });
  write_list(list_suspect_pages(result), [](auto& url) { return "Measure again: " + url; });
  write_list(list_advice(result), std::identity());
  write_list(describe_runs(result), [](auto& note) { return "Runs: " + note; });
  write_list(result.drift, [](auto& drift) { return "Drift: " + describe(drift); });
  write_list(describe(result.unused_budgets), [](auto& budget) { return "A budget holds nothing: " + budget; });
  if (!passing_checks.empty()) {
    text += fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n", format_status_counts(passing_checks),
                        format_markdown_table(result, passing_checks, site_url, 10'000 / shares));
  }
  return text;
}

std::string render_markdown(const GateResult& result) {
  constexpr std::size_t k_max_bytes = 65'000;
  const auto parts = result.list_project_results();
  std::string text;
  const auto add = [&](const std::string& more, std::string_view otherwise) {
    text += text.empty() || text.size() + more.size() < k_max_bytes - 100 * parts.size() ? more : otherwise;
  };
  for (const GateResult* part : parts) {
    add((text.empty() ? "" : "\n") + format_markdown(*part, result.site_url, parts.size()),
        fmt::format("\n{}\n", escape_markdown(truncate_utf8(format_headline(*part), 48))));
  }
  if (!result.site_url.empty()) {
    // The site has no page for a build that was evaluated only in a snapshot.
    const bool has_page = result.build && !result.snapshot_age;
    add(fmt::format("\n[See {} on the site]({}{})\n", has_page ? "this build" : "the base branch", result.site_url,
                    has_page ? get_build_path(*result.build) : "index.html"),
        "");
  }
  if (const auto file = suggest_accept_file(result)) {
    add(fmt::format("\nIf it is intentional, commit this with your own reason as `{}`:\n\n```toml\n{}```\n", file->path,
                    file->text),
        "\nThe accept file for it is in the text output.\n");
  }
  return text;
}

using JunitCounts = std::map<std::string_view, int>;  // By element; "" for all.

std::string format_junit_counts(JunitCounts counts) {
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", counts[""], counts["failure"],
                     counts["error"], counts["skipped"]);
}

std::string format_junit_suite(const GateResult& result, JunitCounts& totals) {
  std::string cases;
  JunitCounts counts;
  const auto add = [&](std::string_view group, std::string_view name, std::string_view element,
                       std::string_view message) {
    for (JunitCounts* each : {&counts, &totals}) {
      ++(*each)[element];
      ++(*each)[""];
    }
    cases += fmt::format(R"(    <testcase classname="{}" name="{}">)", escape_markup(group), escape_markup(name));
    cases += element == "system-out" ? fmt::format("<system-out>{}</system-out>", escape_markup(message))
                                     : fmt::format(R"(<{0} message="{1}">{1}</{0}>)", element, escape_markup(message));
    cases += "</testcase>\n";
  };
  const auto errors = describe_errors(result);
  for (int number = 0; const ErrorMessage& error : errors) {
    add("build", fmt::format("can be judged {}", ++number), error.is_allowed ? "skipped" : "error",
        error.cause + "; " + error.next_step);
  }
  for (const auto& check : result.checks) {
    std::string_view element = "system-out";
    if (check.status == Status::fail || (check.status == Status::suspect && !result.exit_code_policy.suspect)) {
      element = "failure";
    }
    if (check.status == Status::broken) element = "error";
    if (check.status == Status::warming) element = "skipped";
    std::string message = fmt::format("{} {}", get_name(check.status), format_optional(check.metric, check.value));
    if (check.upper) message += ", band " + format_band(check.metric, check.lower, check.upper);
    if (!check.reason.empty()) message += ": " + check.reason;
    add(check.page, trim(fmt::format("{} {}", get_name(check.metric), check.lab)), element, message);
  }
  return fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", escape_markup(result.title),
                     format_junit_counts(counts), cases);
}

std::string render_junit(const GateResult& result) {
  JunitCounts totals;
  std::string suites;
  for (const GateResult* part : result.list_project_results()) suites += format_junit_suite(*part, totals);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tidemark" {}>
{}</testsuites>
)",
                     format_junit_counts(totals), suites);
}

std::string render_urls(const GateResult& result) {
  std::string lines;
  for (const std::string& url : result.retry_urls) {
    if (is_http_url(url))
      // Only URLs, so that a tool cannot read a line as an option.
      lines.append(escape_control_characters(url)) += '\n';
  }
  return lines;
}

}  // namespace

std::string render(const GateResult& result, Style style) {
  switch (style.format) {
    case Format::json:
      return render_json(result);
    case Format::markdown:
      return render_markdown(result);
    case Format::junit:
      return render_junit(result);
    case Format::urls:
      return render_urls(result);
    default:
      return render_text(result, style);
  }
}

std::string format_log_line(const GateResult& result) {
  const Build& build = *result.build;
  const auto& checks = result.checks;
  std::string line =
      fmt::format("build {} on {}: {}; {}", build.name, build.branch, get_name(result.status), format_run_count(build));
  if (!checks.empty() && checks.front().status == result.status && !checks.front().reason.empty()) {
    line += fmt::format("; {}; {}: {}", format_status_counts(checks), format_check_name(checks.front()),
                        checks.front().reason);
  } else if (!result.errors.empty()) {
    line += "; " + describe_errors(result).front().cause;
  } else if (!result.invalid_run_groups.empty()) {
    line += "; " + describe(result.invalid_run_groups.front());
  }
  return line;
}

std::vector<std::string> list_job_log_lines(const GateResult& result, Format format) {
  std::vector<std::string> lines;
  // These two formats are identical for a snapshot and its source.
  if (result.snapshot_age && (format == Format::json || format == Format::junit))
    lines.push_back(*describe_snapshot(result));
  if (result.get_own_exit_code() != ExitCode::unjudged || format == Format::urls) return lines;
  for (const ErrorMessage& error : describe_errors(result)) {
    if (!error.is_allowed)
      lines.push_back(fmt::format("cannot judge {}: {}; {}", result.title, error.cause, error.next_step));
  }
  if (!result.checks.empty() && result.checks[0].status == Status::broken) {
    lines.push_back(
        fmt::format("cannot judge {}: {}: {}", result.title, result.checks[0].page, result.checks[0].reason));
  }
  return lines;
}

}  // namespace tidemark
