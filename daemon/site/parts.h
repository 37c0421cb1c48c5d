#pragma once

// The HTML components that several pages share.

#include <span>
#include <string>
#include <string_view>

#include "commands/changes.h"
#include "site/catalog.h"
#include "site/html.h"

namespace tidemark {

// A word with a symbol, so that color is not the only cue. `badge_status` selects both.
Html render_badge(std::string_view word, Status badge_status);
Html render_badge(Status status);
Html render_badge(const CatalogEntry& entry);

// "2027-01-02 08:41"
std::string format_minute(Time time);

// "Largest Contentful Paint" and "LCP".
std::string_view get_title(Metric metric);
std::string_view get_label(Metric metric);

Html render_link(std::string_view root_prefix, std::string_view path, std::string_view text);
Html render_build_link(std::string_view root_prefix, const Build& build);
Html render_series_link(std::string_view root_prefix, const Series& series, std::string_view text);
Html render_chart_link(std::string_view root_prefix, const Series& series, History history, Metric metric,
                       std::string_view text);

// Returns a link for an http(s) URL, and plain text for anything else.
Html render_external_link(std::string_view url, std::string_view text);

// On a narrow screen it scrolls sideways, and so keeps its labels.
Html render_table(std::string_view kind, std::span<const std::string_view> headers, const Html& rows);
inline Html render_table(std::string_view kind, std::initializer_list<std::string_view> headers, const Html& rows) {
  return render_table(kind, std::span(headers.begin(), headers.size()), rows);
}

// Shows the first `shown` rows, and the rest in a <details> element.
Html render_long_table(std::string_view kind, std::initializer_list<std::string_view> headers,
                       std::span<const Html> rows, std::size_t shown = 15);

// These three return nothing for empty content.
Html render_section(std::string_view title, const Html& content);
Html render_card(std::string_view kind, const Html& title, const Html& content);
Html render_list(std::span<const Html> items);
Html render_list(std::span<const std::string> items);

Html render_decisions_table(std::string_view root_prefix, const Catalog& catalog,
                            std::span<const storage::DecisionRow* const> rows);

// A row of a long table: what it is, the build that began it, the pages, and the causes.
Html render_issue_row(const Html& what, const Build& since, std::string_view when, std::span<const Html> pages,
                      std::span<const std::string> causes);
Html render_change_row(const BuildChange& change, std::string_view when);
Html render_issues_table(std::span<const Html> rows, std::size_t shown);

}  // namespace tidemark
