#include "storage/snapshot.h"

#include <optional>
#include <string>
#include <tuple>

#include "storage/bad_files.h"
#include "storage/blobs.h"
#include "storage/builds.h"
#include "storage/decisions.h"
#include "storage/discriminators.h"
#include "storage/job_metadata.h"
#include "storage/measurements.h"
#include "storage/runs.h"
#include "storage/waiver_sql.h"

namespace tidemark::storage {
namespace {

// Keeps its id, which stored states refer to.
void add_series(Database& copy, const Series& series) {
  copy.run("INSERT OR IGNORE INTO _series(id, project, page, lab, form_factor) VALUES (?, ?, ?, ?, ?)", series);
}

void copy_measurement(Database& source, Database& copy, BuildId build, const SeriesMeasurement& series_measurement,
                      std::int64_t digest) {
  const auto details = load_typical_details(source, build, series_measurement.series);
  if (!details) return;
  save_measurement(copy, build, series_measurement, digest, *details);
  convert_names<bool>(*details, [&](NameId name) {
    return copy.run("INSERT OR IGNORE INTO _name(id, text) VALUES (?, ?)", name, load_name(source, name)) > 0;
  });
}

// The snapshot lacks the build's runs, so it gets a label key that no new run has.
void save_snapshot_build(Database& copy, Build build) {
  build.is_from_snapshot = true;
  build.label_key = 0;
  save_build(copy, build);
}

}  // namespace

SnapshotOrigin load_snapshot_origin(Database& db, const HistoryId& history) {
  const auto row = db.find_first<std::tuple<SortKey, Blob, Blob, std::optional<Time>>>(
      "SELECT position, verdict, state, oldest_base_time FROM _snapshot_origin WHERE project = ? AND history = ?",
      history.project, history.kind);
  if (!row) return {};
  const auto& [position, verdict, state, oldest_base_time] = *row;
  return {.head = {.position = position,
                   .verdict = deserialize_blob<Verdict>(verdict),
                   .state = deserialize_blob<BaseState>(state)},
          .oldest_base_time = oldest_base_time};
}

void save_snapshot_origin(Database& db, const HistoryId& history, const SnapshotOrigin& origin) {
  db.run("INSERT" +
             format_insert_clause("_snapshot_origin", "project, history, position, oldest_base_time, verdict, state"),
         history.project, history.kind, origin.head.position, origin.oldest_base_time,
         serialize_blob(origin.head.verdict), serialize_blob(origin.head.state));
}

void copy_discriminators(Database& source, Database& copy) {
  source.for_each_row<PageComponent>([&](const PageComponent& component) { set_discriminator(copy, component, true); },
                                     "SELECT canonical_page, component FROM _discriminator");
}

void copy_series(Database& source, Database& copy) {
  source.for_each_row<Series>(
      [&](const Series& series) { add_series(copy, series); },
      "SELECT id, project, page, lab, form_factor FROM _series WHERE id IN (SELECT series_id FROM _series_summary)");
}

void copy_build(Database& source, Database& copy, BuildId build) {
  auto row = find_build(copy, build) ? std::nullopt : find_build(source, build);
  if (!row) return;
  row->metadata_hash = 0;
  save_snapshot_build(copy, *row);
}

void copy_details(Database& source, Database& copy, BuildId build, SeriesId series) {
  copy_build(source, copy, build);
  if (!load_typical_details(copy, build, series)) copy_measurement(source, copy, build, {series}, k_excluded_digest);
}

void copy_attempt(Database& source, Database& copy, BuildId build) {
  const Build row = *find_build(source, build);
  save_snapshot_build(copy, row);
  if (row.metadata_hash != 0) save_build_metadata(copy, build, load_build_metadata(source, row));
  const auto [measurements, digests] = load_measurements(source, build);
  for (std::size_t i = 0; i < measurements.size(); ++i) {
    add_series(copy, load_series(source, measurements[i].series));
    copy_measurement(source, copy, build, measurements[i], digests[i]);
  }
  for (OwnedBadFile& file : load_bad_files_of_build(source, build)) {
    file.artifact.upload = UploadId::none;
    add_bad_file(copy, file);
  }
}

void copy_commits(Database& source, Database& copy, std::string_view project, Duration span, std::int64_t max_count) {
  using Row = std::pair<std::string, Time>;
  const std::string from = " FROM _build WHERE project = ?1 AND history = 'commits'";
  const auto oldest =
      source.load_or_default<Time>("SELECT position_time" + from + " ORDER BY position DESC", project) - span;
  std::int64_t copied = 0;
  source.for_each_row_while<Row>(
      [&](const Row& row) {
        copied += copy.run("INSERT OR IGNORE INTO _snapshot_commit(project, sha, position_time) VALUES (?, ?, ?)",
                           project, row);
        return copied < max_count || row.second >= oldest;
      },
      "SELECT substr(sha, 1, 12), position_time" + from + " AND clean_run_count > 0 ORDER BY position DESC", project);
}

void copy_arrivals(Database& source, Database& copy, std::string_view project, Time oldest_pending) {
  using Text = std::string;
  using Row = std::tuple<BuildId, Text, SortKey, Time, Time, Text, std::int64_t, BuildId, Text, Text>;
  constexpr std::string_view k_kept_columns = "build_id, project, position, position_time, time, name, content_hash";
  const std::string insert =
      "INSERT" + format_insert_clause("_accept_file", fmt::format("{}, commit_id, reason, text", k_kept_columns));
  source.for_each_row<Row>([&](const Row& row) { copy.run(insert, row); },
                           fmt::format("SELECT {0}, iif({1}, commit_id, 0), iif({1}, reason, ''), iif({1}, text, '')"
                                       " FROM _accept_file WHERE project = ?1",
                                       k_kept_columns, "position_time >= ?2"),
                           project, oldest_pending);
}

void copy_decisions(Database& source, Database& copy, Duration span) {
  for (const Decision& decision : load_decisions(source)) add_decision(copy, decision);
  using Text = std::string;
  using Row = std::tuple<std::int64_t, RunNumber, RunNumber, Text, Text, Text, Text, Time, WaiverKind,
                         std::optional<Metric>, double, double, Text, bool, bool>;
  const std::string insert = "INSERT" + format_insert_clause("_allowance", waiver_sql::k_columns);
  const std::string select = fmt::format(
      "SELECT decision_id, {}, 0, s.project, s.page, s.lab, branch, measured, what, metric, value, size, target,"
      " is_absolute, resets_creep FROM _allowance a CROSS JOIN _series s ON s.id = {} WHERE ",
      waiver_sql::k_build, waiver_sql::k_series);
  const auto add_row = [&](const Row& row) { copy.run(insert, row); };

  const auto attempts = copy.load_all<std::pair<BuildId, RunNumber>>(
      "SELECT id, last_run FROM _build b"
      " WHERE EXISTS (SELECT 1 FROM _series_measurement WHERE build_id = b.id AND digest != 0)");
  for (const auto& [build, last_run] : attempts)
    source.for_each_row<Row>(add_row, select + waiver_sql::k_is_of_build, build, last_run);
  const std::string is_of_recent_branch_build = fmt::format(
      "measured >= coalesce((SELECT position_time FROM _build WHERE project = a.project AND history = 'commits'"
      " ORDER BY position DESC), 0) - ? AND NOT EXISTS (SELECT 1 FROM _build WHERE id = {} AND history != 'branch')",
      waiver_sql::k_build);
  source.for_each_row<Row>(add_row, select + is_of_recent_branch_build, span.count());
}

void copy_identities(Database& source, Database& copy, std::int64_t max_count) {
  using Row = std::tuple<std::int64_t, BuildId, std::string>;
  source.for_each_row<Row>(
      [&](const Row& row) {
        const auto& [identity, build, sha] = row;
        // The snapshot has the verdicts of its builds. A run of one must not be evaluated against itself.
        copy.run("INSERT OR IGNORE INTO _known_identity(identity, sha) VALUES (?, ?)", identity,
                 copy.load_or_default<bool>("SELECT 1 FROM _verdict WHERE build_id = ?", build) ? "" : sha);
      },
      "SELECT identity, build_id, substr(sha, 1, 7) FROM _run_assignment p JOIN _run r ON r.id = run_id"
      " JOIN _build b ON b.id = build_id WHERE p.outcome != 'duplicate' ORDER BY run_id DESC LIMIT ?",
      max_count);
}

void compact_snapshot(Database& copy) {
  copy.run_script("DELETE FROM _sample; DELETE FROM _run_slowdown; DELETE FROM _value WHERE status IS NULL");
}

}  // namespace tidemark::storage
