#include "commands/overview.h"

#include <filesystem>

#include "storage/meta.h"
#include "storage/outbox.h"

namespace tidemark {
namespace {

constexpr RunNumber k_recent_runs = 1000;
constexpr std::int64_t k_max_bad_files = 20;

std::uintmax_t get_file_size(const std::string& path) {
  std::error_code absent;
  const auto size = std::filesystem::file_size(path, absent);
  return absent ? 0 : size;
}

}  // namespace

std::int64_t IngestStatistics::count_runs(std::optional<Outcome> outcome) const {
  std::int64_t count = 0;
  for (const auto& group : outcomes) count += outcome.value_or(group.outcome) == group.outcome ? group.run_count : 0;
  return count;
}

IngestStatistics load_ingest_statistics(storage::Database& db, RunNumber run, Time bad_since) {
  IngestStatistics statistics{.outcomes = storage::count_outcomes_after(db, run),
                              .bad_files = storage::load_bad_artifacts_since(db, bad_since, k_max_bad_files)};
  std::map<std::tuple<std::string, bool, std::string, bool>, BuildGroup> groups;
  for (Build& build : storage::load_builds_changed_after(db, run)) {
    if (!build.sha && !build.has_own_runs()) continue;
    const BuildGroup similar{.project = build.project,
                             .branch = build.branch,
                             .is_base = build.is_base(),
                             .are_batches = !build.sha,
                             .branch_is_directory = build.branch_is_directory};
    ++groups.try_emplace({similar.project, !similar.is_base, similar.branch, similar.are_batches}, similar)
          .first->second.build_count;
    if (!statistics.last_build || build.time >= statistics.last_build->time) statistics.last_build = std::move(build);
  }
  for (auto& [key, group] : groups) statistics.groups.push_back(std::move(group));
  return statistics;
}

Overview load_overview(const Materializer& materializer) {
  storage::Database& db = materializer.get_db();
  const auto regressions = storage::load_open_regressions(db);
  Overview overview{.database = db.get_path(),
                    .drop_directory = storage::k_drop_directory.get(db),
                    .database_bytes = get_file_size(db.get_path()),
                    .wal_bytes = get_file_size(db.get_path() + "-wal"),
                    .is_daemon_running = storage::LockFile::is_daemon_running(db.get_path()),
                    .recent = load_ingest_statistics(db, storage::k_last_run.get(db) - k_recent_runs, Time()),
                    .series = storage::load_expected_series(db),
                    .overdue = find_overdue_series(materializer),
                    .open = group_by_build(db, regressions),
                    .drift = storage::load_drift(db),
                    .unused_budgets = find_unused_budgets(db, materializer.get_settings().gate),
                    .pending_event_count = storage::count_pending_events(db),
                    .dropped_event_count = storage::k_dropped_event_count.get(db),
                    .last_dropped_event = storage::k_last_dropped_event.get(db)};
  overview.open_issues = find_open_issues(db, overview.series, regressions);
  for (const auto& event : storage::load_oldest_events(db, 1)) overview.hook_error = event.error;
  std::error_code error;
  overview.is_drop_directory_missing =
      !overview.drop_directory.empty() && !std::filesystem::exists(overview.drop_directory, error) && !error;
  return overview;
}

}  // namespace tidemark
