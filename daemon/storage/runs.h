#pragma once

// Runs as parsed from their files, and their assignments.

#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "model/run.h"
#include "storage/blobs.h"
#include "storage/database.h"
#include "storage/ids.h"

namespace tidemark::storage {

// Adds runs within one transaction.
class RunWriter {
 public:
  explicit RunWriter(Database& db) : db_(db) {}

  void add(RunNumber number, ArtifactId artifact, UploadId upload, Time arrived, const Run& run);
  NameId intern(const std::string& name);

 private:
  LabId intern(const Lab& lab);

  Database& db_;
  std::unordered_set<std::int64_t> stored_;  // Names and labs, which repeat in almost every run.
};

// Returns true if an earlier version of `artifact` had this run.
bool has_stored_run(Database& db, ArtifactId artifact, const Run& run);

// Returns the JSON for `_run.other_metrics`.
std::optional<std::string> serialize_metrics(const NamedMetrics& metrics);
NamedMetrics load_named_metrics(Database& db, RunNumber run);
void load_other_metrics(Database& db, RunNumber run, std::span<const Metric> requested, Metrics& metrics);

Lab load_lab(Database& db, LabId id);
std::string load_name(Database& db, NameId id);

struct RunAssignment {
  BuildId build{};  // None for a deferred run.
  SeriesId series{};
  Time time;
  Outcome outcome = Outcome::clean;
  std::string reason;

  bool operator==(const RunAssignment&) const = default;
  auto tie_columns(this auto& x) { return std::tie(x.build, x.series, x.time, x.outcome, x.reason); }
};

struct StoredRun {
  RunNumber number = 0;
  UploadId upload{};
  std::int64_t identity = 0;
  Time stated_time, arrived;
  std::string url, stripped_components, step, redirect;
  std::int64_t rewrite_hash = 0;
  LabId lab{};
  Outcome outcome{};
  std::string reason;
  MetricBits faulty_metrics = 0;
  std::optional<double> benchmark_index;
  Metrics metrics;
  StoredDetails details;
  RunAssignment assignment;

  auto tie_columns(this auto& x) {
    return std::tie(x.number, x.upload, x.identity, x.stated_time, x.arrived, x.url, x.stripped_components, x.step,
                    x.redirect, x.rewrite_hash, x.lab, x.outcome, x.reason, x.faulty_metrics, x.benchmark_index,
                    x.metrics.core, x.details, x.assignment);
  }
};

// Returns the run as it was parsed, with the time that it was assigned.
Run restore_run(Database& db, const StoredRun& stored);

// Returns the runs with numbers in (`after`, `last`].
std::vector<StoredRun> load_runs_between(Database& db, RunNumber after, RunNumber last);
std::vector<StoredRun> load_runs_of_build(Database& db, BuildId build);
// Omits duplicates.
std::vector<StoredRun> load_unique_runs_of_series(Database& db, BuildId build, SeriesId series);
std::vector<UploadId> list_uploads_of_build(Database& db, BuildId build);

struct RunOccurrence {
  RunNumber number = 0;
  UploadId upload{};
  std::string duplicate_reason;  // Of its current assignment.

  auto tie_columns(this auto& x) { return std::tie(x.number, x.upload, x.duplicate_reason); }
};

// Returns the runs up to `last` that have the identity of `run`, in order of arrival.
std::vector<RunOccurrence> load_run_occurrences(Database& db, const StoredRun& run, RunNumber last);

// For a run that is no longer stored, returns the SHA for which it may still count.
std::optional<std::string> find_known_identity(Database& db, std::int64_t identity);
bool has_known_identities(Database& db);

void save_assignment(Database& db, RunNumber run, const RunAssignment& assignment);
// Keeps the runs' identities, so that a stale report still cannot pass another commit.
void delete_runs_of_build(Database& db, const Build& build);

// Returns the builds that have runs of `upload`.
std::vector<BuildId> list_builds_of_upload(Database& db, UploadId upload);

BuildId find_build_of_run(Database& db, RunNumber run);

void mark_upload_stale(Database& db, UploadId upload);
void mark_build_stale(Database& db, BuildId build);
// Returns the first `max_count` stale runs, and clears their marks.
std::vector<RunNumber> take_stale_runs(Database& db, std::int64_t max_count);
bool has_stale_runs(Database& db);

}  // namespace tidemark::storage
