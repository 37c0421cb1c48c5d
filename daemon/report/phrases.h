#pragma once

// Phrases that several outputs share. Results are not escaped.

#include <string>
#include <vector>

#include "commands/compare.h"
#include "commands/gate_result.h"
#include "commands/overview.h"
#include "report/text.h"

namespace tidemark {

// "2 fail, 10 pass"
std::string format_status_counts(const std::vector<storage::CheckRow>& checks);
// "5 failed of <page>: <reason>"
std::string describe(const storage::RunGroup& group);
std::string describe(const storage::DriftRow& drift);
std::string describe_overdue(const storage::SeriesRow& series);
// "https://shop.example/ on phone, of project shop"
std::string describe(const Series& series);
// "Over a budget"
std::string_view get_title(IssueKind issue_kind);
// "https://shop.example/ lcp", or just the page if that is broken as a whole.
std::string format_check_name(const storage::CheckRow& check);
// Returns a line for each check or error.
std::vector<std::string> describe(const OpenIssue& item);
// "within noise"
std::string_view describe_difference(const MetricDiff& row);
// open, fixed, ended, accepted, adopted or retired.
std::string_view get_state_name(const storage::ChangeRow& change);

// "lcp worse on 40 pages, up to +600 ms (+31%) on phone, open"
std::string describe(const BuildChange::MetricChange& metric_change);
std::vector<std::string> describe_causes(const CauseGroups& groups);
std::vector<std::string> describe_causes(const GateResult& result);
// "bdfd195 on main, 2027-01-02 08:57:09, after 494879e"
std::string describe_origin(const BuildChange& change);

std::vector<std::string> describe(const std::vector<UnusedBudget>& budgets);

std::vector<std::string> list_suspect_pages(const GateResult& result);

// "5 of 6 runs clean". Duplicates are not counted, unless the build has no other runs.
std::string format_run_count(const Build& build);

// If true, the page name alone may not identify a series.
bool has_multiple_labs(const std::vector<storage::CheckRow>& checks);

// Returns the checks that have a reason. Of a broken series, whose metrics all have the same one, only the first.
std::vector<storage::CheckRow> select_checks_with_reasons(const std::vector<storage::CheckRow>& checks);

// Writes each change with its metrics and causes.
void write_changes(TextWriter& text, const std::vector<BuildChange>& changes);

}  // namespace tidemark
