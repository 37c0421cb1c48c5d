#pragma once

// The current problems of the base branch other than open regressions, read from the stored verdicts.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "commands/gate_result.h"

namespace tidemark {

enum class IssueKind : std::uint8_t { over_budget, failed, broken, unjudged, suspect };

constexpr auto get_names(IssueKind /*unused*/) {
  return std::to_array<std::string_view>({"over_budget", "failed", "broken", "unjudged", "in_doubt"});
}

// One kind of problem that has persisted since one build.
struct OpenIssue {
  IssueKind issue_kind{};
  Build since;
  std::vector<storage::CheckRow> checks;  // The latest ones.
  std::optional<GateResult> result;       // The latest build's result, for IssueKind::unjudged.
};

// Returns them ordered by kind, and then oldest first.
std::vector<OpenIssue> find_open_issues(storage::Database& db, std::span<const storage::SeriesRow> series,
                                        std::span<const storage::ChangeRow> regressions);

// Returns the series that were measured regularly, and whose next build is overdue.
std::vector<storage::SeriesRow> find_overdue_series(const Materializer& materializer);

std::optional<IssueKind> classify_issue(Status status, const CheckDiagnostics& diagnostics);

// Returns true if `verdict` has an error that its broken checks do not already report.
bool is_unjudged(const Verdict& verdict);

// Returns true if a decision excludes all runs of `build`. It cannot pass, but is not an issue.
bool is_excluded(storage::Database& db, const Build& build);

}  // namespace tidemark
