#include "site/build_page.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "commands/open_issues.h"
#include "messages/names.h"
#include "report/accept_file.h"
#include "report/advice.h"
#include "report/certainty.h"
#include "report/phrases.h"
#include "site/build_tables.h"
#include "site/parts.h"

namespace tidemark {
namespace {

Html render_build_facts(const Build& build) {
  Html facts("{}", format_minute(build.time));
  if (has_commit(build)) facts.add(" · commit <code>{}</code>", *build.sha);
  if (!build.release.empty()) facts.add(" · release {}", build.release);
  if (!build.url.empty()) facts.add(" · {}", render_external_link(build.url, "CI job"));
  return Html(R"(<p class="muted">{}</p>)", facts);
}

Html render_next_steps(storage::Database& db, const GateResult& result) {
  std::vector<std::string> steps;
  for (const GateResult* part : result.list_project_results()) {
    if (is_excluded(db, *part->build)) continue;
    const std::string whose = result.other_projects.empty() ? "" : part->build->project + ": ";
    for (const ErrorMessage& error : describe_errors(*part)) {
      steps.push_back(
          fmt::format("{}It could not be judged in full: {}. Next: {}.", whose, error.cause, error.next_step));
    }
    for (const std::string& advice : list_advice(*part)) steps.push_back(whose + advice);
    for (const std::string& url : list_suspect_pages(*part)) steps.push_back(fmt::format("{}Suspect: {}", whose, url));
  }
  if (steps.empty()) {
    return render_card("", Html("What to do next"),
                       Html("<p>{}</p>", result.status == Status::broken
                                             ? "Nothing. Its runs were set aside on purpose, and count for nothing."
                                             : "Nothing: it passed the gate."));
  }
  Html content = render_list(steps);
  if (const auto file = suggest_accept_file(result)) {
    content.add(
        "<details><summary>If it is intentional, commit this with your own reason as <code>{}</code></summary><pre>",
        file->path);
    for (const auto line : split(file->text, "\n")) content.add("{}\n", line);
    content.add("</pre></details>");
  }
  return render_card(result.status == Status::suspect ? "notice" : "alert", Html("What to do next"), content);
}

Html render_decisions(const Catalog& catalog, const CatalogEntry& entry) {
  std::vector<const storage::DecisionRow*> rows;
  for (const storage::DecisionRow& row : catalog.get_decisions()) {
    if (std::ranges::contains(entry.attempts, row.build, &Build::id)) rows.push_back(&row);
  }
  return render_decisions_table(k_subdirectory_prefix, catalog, rows);
}

Html render_summary(const GateResult& result, const std::vector<Build>& base) {
  Html html(R"(<p>{}; {}.)", format_status_counts(result.checks), format_run_count(*result.build));
  for (const auto& line : {describe_certainty(result), describe_base(result)}) {
    if (line) html.add(" {}", *line);
  }
  if (!base.empty()) html.add(" Shown beside {}.", render_build_link(k_subdirectory_prefix, base.back()));
  return html.add("</p>\n");
}

// The commit's attempts that its verdict does not use.
Html render_other_attempts(const CatalogEntry& entry, const ProjectBuilds& deciding) {
  std::vector<Html> lines;
  for (const Build* attempt : entry.attempts) {
    if (std::ranges::contains(deciding.at(attempt->project), attempt->id, &Build::id)) continue;
    lines.emplace_back("{}: {}{}", get_build_title(*attempt), format_run_count(*attempt), render_build_facts(*attempt));
  }
  return render_card("", Html("Also measured"), render_list(lines));
}

}  // namespace

std::string render_build_page(storage::Database& db, BuildComparator& comparator, const Catalog& catalog,
                              const CatalogEntry& entry, const std::string& files_url) {
  const ProjectBuilds deciding = entry.select_deciding_attempts();
  const GateResult result = load_combined_gate_result(db, deciding);
  const bool has_several = deciding.size() > 1;
  const std::string title = has_several ? get_short_name(*result.build) + " on " + result.build->branch : result.title;
  Html body("<h1>{} {}</h1>{}", render_badge(entry), title, render_build_facts(*result.build));
  body += render_next_steps(db, result);
  body += render_decisions(catalog, entry);
  for (const GateResult* part : result.list_project_results()) {
    const std::vector<Build>& attempts = deciding.at(part->build->project);
    const std::vector<Build> base = comparator.find_base_attempts(attempts.back());
    body.add("<h2>{}</h2>", has_several ? Html("Project {} {}", part->build->project, render_badge(part->status))
                                        : Html("Against its base"));
    body += render_summary(*part, base);
    body += render_page_diffs(*part, comparator.compare(base, attempts));
    for (const Build& attempt : attempts)
      body += render_runs_card(db, attempt, attempts.size() > 1 ? render_build_facts(attempt) : Html(), files_url);
  }
  return render_html_page(title, k_subdirectory_prefix, body += render_other_attempts(entry, deciding));
}

}  // namespace tidemark
