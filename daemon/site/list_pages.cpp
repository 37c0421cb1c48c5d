#include "site/list_pages.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <vector>

#include "messages/names.h"
#include "report/phrases.h"
#include "site/parts.h"

namespace tidemark {
namespace {

std::string format_month(const CatalogEntry& entry) { return format_time(entry.build->time).substr(0, 7); }

}  // namespace

Months group_by_month(const Catalog& catalog) {
  Months months;
  for (const CatalogEntry& entry : catalog.get_entries()) {
    auto& month = months[fmt::format("builds/{}.html", format_month(entry))];
    month = {month.empty() ? &entry : month.data(), month.size() + 1};
  }
  return months;
}

Html render_builds_table(std::string_view root_prefix, std::span<const CatalogEntry> entries, std::string_view kind) {
  Html rows;
  for (const CatalogEntry& entry : entries | std::views::reverse) {
    const Build& build = *entry.build;
    std::set<std::string_view> projects;
    for (const Build* attempt : entry.attempts) projects.insert(attempt->project);
    rows.add(R"(<tr><td>{}<td><a href="{}{}">{}</a><small>{}</small><td>{}<td class="muted">{})"
             "\n",
             render_badge(entry), root_prefix, entry.get_path(),
             projects.size() > 1 ? get_short_name(build) + " on " + build.branch : get_build_title(build),
             build.release, format_minute(build.time),
             projects.size() > 1 ? format_count(std::ssize(projects), "project") : format_run_count(build));
  }
  return render_card("", {}, render_table(kind, {"Verdict", "Build", "Time", "Runs"}, rows));
}

std::string render_month_page(std::span<const CatalogEntry> entries) {
  const std::string title = "Builds of " + format_month(entries.front());
  return render_html_page(
      title, k_subdirectory_prefix,
      Html("<h1>{}</h1>{}", title, render_builds_table(k_subdirectory_prefix, entries, "sortable")));
}

std::string render_builds_page(const Catalog& catalog, const Months& months) {
  constexpr std::size_t k_latest = 100;
  const std::span entries = catalog.get_entries();
  Html body(R"(<h1>Builds</h1><p class="muted">{}. A commit's page is <code>builds/&lt;sha&gt;.html</code>.</p>)",
            format_count(std::ssize(entries), "build"));
  body.add(R"(<nav class="jumps" aria-label="Months">)");
  for (const auto& [path, month] : months | std::views::reverse) {
    body.add("{} ", render_link(k_subdirectory_prefix, path, format_month(month.front())));
  }
  body.add("</nav>");
  body += render_section(
      "The latest",
      render_builds_table(k_subdirectory_prefix, entries.last(std::min(entries.size(), k_latest)), "sortable"));
  return render_html_page("Builds", k_subdirectory_prefix, body);
}

std::string render_changes_page(storage::Database& db, const Catalog& catalog) {
  std::vector<const storage::DecisionRow*> decisions;
  for (const auto& row : catalog.get_decisions()) decisions.push_back(&row);
  std::vector<Html> changes;
  for (const BuildChange& change : load_changes_since(db, Time(), "")) {
    if (catalog.find(change.build.id) != nullptr)
      changes.push_back(render_change_row(change, format_minute(change.build.time)));
  }
  Html body("<h1>Changes</h1>");
  body += render_section("Decisions", render_decisions_table(k_root_prefix, catalog, decisions));
  body +=
      render_section("Regressions and gains", changes.empty() ? Html("<p>Nothing has got slower or faster yet.</p>")
                                                              : render_card("", {}, render_issues_table(changes, 50)));
  return render_html_page("Changes", k_root_prefix, body);
}

}  // namespace tidemark
