#pragma once

#include <string>
#include <vector>

#include "commands/changes.h"
#include "commands/open_issues.h"
#include "commands/unused_budgets.h"
#include "materialize/materializer.h"
#include "storage/artifacts.h"

namespace tidemark {

// Builds with the same project, branch and history.
struct BuildGroup {
  std::string project, branch;
  bool is_base = false, are_batches = false, branch_is_directory = false;
  std::int64_t build_count = 0;
};

// The outcomes of the runs after a given run.
struct IngestStatistics {
  std::vector<storage::RunGroup> outcomes;
  std::vector<BuildGroup> groups;
  std::vector<storage::BadArtifact> bad_files;  // The latest few.
  std::optional<Build> last_build;

  [[nodiscard]] std::int64_t count_runs(std::optional<Outcome> outcome = std::nullopt) const;
};

IngestStatistics load_ingest_statistics(storage::Database& db, RunNumber run, Time bad_since);

// The data of `status`. Its cost grows with the open issues, not with the history.
struct Overview {
  std::string database, drop_directory;
  bool is_drop_directory_missing = false;
  std::uintmax_t database_bytes = 0, wal_bytes = 0;
  bool is_daemon_running = false;
  std::string daemon_state;  // As reported by the daemon.
  IngestStatistics recent;
  std::vector<storage::SeriesRow> series, overdue;
  std::vector<BuildChange> open;
  std::vector<OpenIssue> open_issues;
  std::vector<storage::DriftRow> drift;
  std::vector<UnusedBudget> unused_budgets;
  std::int64_t pending_event_count = 0;
  std::string hook_error;
  std::int64_t dropped_event_count = 0;
  std::string last_dropped_event;
};

Overview load_overview(const Materializer& materializer);

}  // namespace tidemark
