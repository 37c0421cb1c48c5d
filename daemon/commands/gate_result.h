#pragma once

// A stored verdict with everything that its output shows.

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "commands/build_lookup.h"
#include "commands/unused_budgets.h"
#include "materialize/materializer.h"
#include "model/verdict.h"
#include "storage/queries.h"

namespace tidemark {

enum class ExitCode { ok = 0, fail = 1, usage = 2, unjudged = 3, retry = 4 };

// Errors of the request rather than of a build. They are never stored.
namespace errors {

struct NoBuild {
  std::string drop_directory;
  bool is_filtered = false;
};
struct EmptyDirectory {};
struct NoDaemon {};
struct DaemonIsBehind {};
struct Unsettled {
  std::optional<Duration> waited;  // Unset if no daemon is running.
};
struct LostHistory {
  std::string store;
};
struct ShortHistory {
  Metric metric{};
  std::int64_t value_count = 0;
};

}  // namespace errors

using QueryError = std::variant<errors::NoBuild, errors::EmptyDirectory, errors::NoDaemon, errors::DaemonIsBehind,
                                errors::Unsettled, errors::LostHistory, errors::ShortHistory>;

// --allow-suspect and --allow-missing, which change only the exit code.
struct ExitCodePolicy {
  bool suspect = false;
  bool missing = false;
};

// A page whose verdict further runs can change. If it is not suspect, they must come with control runs.
struct UndecidedPage {
  std::string url;  // As it is stored.
  FormFactor form_factor{};
  bool is_suspect = false;
  bool has_controls = false;  // Its verdict already uses control runs.
};

struct GateResult {
  std::string title;
  Status status = Status::broken;
  std::optional<Build> build;             // The latest attempt that has non-duplicate runs.
  std::vector<storage::CheckRow> checks;  // Worst first.
  std::vector<EvaluationError> errors;
  std::vector<QueryError> query_errors;

  BuildId missing_in_build{};
  std::vector<Series> missing_series, new_series;
  std::vector<Series> base_series;  // Filled only if `status` is fail or broken.
  std::vector<storage::LoadedPage> suspect_pages;
  std::vector<std::string> retry_urls;  // Their URLs, with a fingerprint in place of each secret.
  std::vector<UndecidedPage> undecided_pages;
  int attempt_count = 0;
  std::set<ControlUse> control_uses;   // Of its series.
  bool has_control_directory = false;  // --control was given.
  std::string base_commit;             // The nearest ancestor that its job named, if any.
  std::vector<std::string> accept_files;
  std::optional<double> slowdown_factor;  // Of the latest attempt.
  std::vector<storage::RunGroup> invalid_run_groups;
  std::vector<storage::DriftRow> drift;
  std::vector<UnusedBudget> unused_budgets;  // Set only by run_gate().

  std::string site_url;  // Set only by run_gate().
  ExitCodePolicy exit_code_policy;
  std::optional<bool> is_settled;        // Set only if it was requested.
  std::optional<Duration> snapshot_age;  // Set if the database is a snapshot.

  std::vector<GateResult> other_projects;  // The same commit's other projects; none is worse.

  // Returns this result, followed by `other_projects`.
  [[nodiscard]] std::vector<const GateResult*> list_project_results() const;

  void add(QueryError error);
  [[nodiscard]] bool allows(const EvaluationError& error) const;
  [[nodiscard]] ExitCode get_own_exit_code() const;
  [[nodiscard]] ExitCode get_exit_code() const;  // Over all projects.

  // Returns true if an incomplete file may yet be completed.
  [[nodiscard]] bool may_resolve_by_waiting() const;
};

// `builds` are the attempts of one commit in order, or one batch. The result includes the rows of `drift` that concern
// its series. With `form_factor`, it omits the series of the other one, which another job measures.
GateResult load_gate_result(storage::Database& db, const std::vector<Build>& builds,
                            std::span<const storage::DriftRow> drift = {}, std::optional<FormFactor> form_factor = {});

// Returns the worst project's result, with the others in `other_projects`.
GateResult load_combined_gate_result(storage::Database& db, const ProjectBuilds& projects,
                                     std::span<const storage::DriftRow> drift = {},
                                     std::optional<FormFactor> form_factor = {});

// Returns the result for a target that has no build, with the bad files that may be the reason.
GateResult create_missing_build_result(const Materializer& materializer, const std::string& title, QueryError error);

// Sorts by status, worst first, and then by page, lab and metric.
void sort_checks(std::vector<storage::CheckRow>& checks);

}  // namespace tidemark
