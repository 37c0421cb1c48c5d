#include "storage/runs.h"

#include <fmt/compile.h>

#include <nlohmann/json.hpp>

#include "util/hash.h"

namespace tidemark::storage {
namespace {

const std::string k_runs =
    "SELECT r.id, upload_id, identity, stated_time, arrived, url, left_out, step, redirect, rewrite_hash, lab_id, "
    "r.outcome, "
    "r.reason,"
    " faulty_metrics, benchmark_index, lcp, fcp, tbt, inp, speed_index, ttfb, cls, bytes, requests, score, "
    "details_version, details,"
    " build_id, series_id, p.time, p.outcome, p.reason FROM _run r ";

const std::string k_lab_columns =
    "tool, form_factor, device, method, latency_ms, down_kbps, up_kbps, cpu_factor, conditions";

auto tie_lab_columns(auto& lab) {
  return std::tie(lab.tool, lab.form_factor, lab.device, lab.method, lab.latency_ms, lab.down_kbps, lab.up_kbps,
                  lab.cpu_factor, lab.conditions);
}

// Format 1 did not store WebPageTest's browser and location. Its series continue with the next ones that are seen.
void fill_lab_conditions(Database& db, const Lab& lab) {
  const auto filled = db.load_all<LabId>(
      "UPDATE _lab SET conditions = ?9 WHERE conditions IS NULL AND (tool, form_factor, device, method, latency_ms,"
      " down_kbps, up_kbps, cpu_factor) IS (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) RETURNING id",
      tie_lab_columns(lab));
  for (const LabId id : filled) db.run("INSERT OR IGNORE INTO _stale_run(id) SELECT id FROM _run WHERE lab_id = ?", id);
}

}  // namespace

std::optional<std::string> serialize_metrics(const NamedMetrics& metrics) {
  if (metrics.empty()) return std::nullopt;
  fmt::memory_buffer text;
  for (const auto& [name, value] : metrics) {
    text.push_back(text.size() == 0 ? '{' : ',');
    if (name.starts_with(k_measure_prefix)) {  // Only a measure's name needs JSON escaping.
      text.append(nlohmann::json(name).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    } else {
      fmt::format_to(fmt::appender(text), FMT_COMPILE("\"{}\""), name);
    }
    fmt::format_to(fmt::appender(text), FMT_COMPILE(":{}"), value);
  }
  text.push_back('}');
  return fmt::to_string(text);
}

NamedMetrics load_named_metrics(Database& db, RunNumber run) {
  return db.load_all<NamedMetrics::value_type>("SELECT key, value FROM _run r, json_each(other_metrics) WHERE r.id = ?",
                                               run);
}

void load_other_metrics(Database& db, RunNumber run, std::span<const Metric> requested, Metrics& metrics) {
  for (const auto& [name, value] : load_named_metrics(db, run)) {
    for (const Metric metric : requested) {
      if (get_name(metric) == name) metrics[metric] = value;
    }
  }
}

NameId RunWriter::intern(const std::string& name) {
  if (name.empty()) return NameId::none;
  const std::int64_t id = Hash::compute(name);
  if (stored_.insert(id).second) db_.run("INSERT OR IGNORE INTO _name(id, text) VALUES (?, ?)", id, name);
  return NameId{id};
}

LabId RunWriter::intern(const Lab& lab) {
  const std::int64_t id =
      std::apply([](const auto&... values) { return Hash::compute(values...); }, tie_lab_columns(lab));
  if (stored_.insert(id).second) {
    if (db_.run("INSERT OR IGNORE" + format_insert_clause("_lab", "id, " + k_lab_columns), id, tie_lab_columns(lab)) >
        0)
      fill_lab_conditions(db_, lab);
  }
  return LabId{id};
}

void RunWriter::add(RunNumber number, ArtifactId artifact, UploadId upload, Time arrived, const Run& run) {
  const auto details = convert_names<NameId>(run.details, [this](const std::string& name) { return intern(name); });
  const auto benchmark_index = details.benchmark_index > 0 ? std::optional(details.benchmark_index) : std::nullopt;
  static const std::string k_sql =
      "INSERT" +
      format_insert_clause(
          "_run",
          "id, artifact_id, upload_id, identity, stated_time, arrived, url, left_out, step, redirect, rewrite_hash, "
          "lab_id,"
          " outcome, reason, version_id, benchmark_index, lcp, fcp, tbt, inp, speed_index, ttfb, cls, bytes, "
          "requests, score,"
          " faulty_metrics, browser_id, other_metrics, details_version, details");
  db_.run(k_sql, number, artifact, upload, run.identity, run.time.value_or(Time()), arrived, run.url,
          run.stripped_components, run.step, run.redirect, run.rewrite_hash, intern(run.lab), run.outcome, run.reason,
          details.tool_version, benchmark_index, run.metrics.core, run.faulty_metrics, details.browser_version,
          serialize_metrics(run.other_metrics), serialize_run_details(details));
}

bool has_stored_run(Database& db, ArtifactId artifact, const Run& run) {
  return db.load_or_default<bool>("SELECT 1 FROM _run WHERE stated_time = ? AND identity = ? AND artifact_id = ?",
                                  run.time.value_or(Time()), run.identity, artifact);
}

Lab load_lab(Database& db, LabId id) {
  struct Row : Lab {
    auto tie_columns() { return tie_lab_columns(*this); }
  };
  return db.load_or_default<Row>("SELECT " + k_lab_columns + " FROM _lab WHERE id = ?", id);
}

std::string load_name(Database& db, NameId id) {
  return db.load_or_default<std::string>("SELECT text FROM _name WHERE id = ?", id);
}

Run restore_run(Database& db, const StoredRun& stored) {
  return {.identity = stored.identity,
          .url = stored.url,
          .stripped_components = stored.stripped_components,
          .step = stored.step,
          .redirect = stored.redirect,
          .rewrite_hash = stored.rewrite_hash,
          .time = stored.assignment.time,
          .lab = load_lab(db, stored.lab),
          .outcome = stored.outcome,
          .reason = stored.reason,
          .faulty_metrics = stored.faulty_metrics,
          .metrics = stored.metrics,
          .other_metrics = load_named_metrics(db, stored.number),
          .details = convert_names<std::string>(deserialize_run_details(stored.details),
                                                [&](NameId name) { return load_name(db, name); })};
}

std::vector<StoredRun> load_runs_between(Database& db, RunNumber after, RunNumber last) {
  std::vector<StoredRun> runs;
  runs.reserve(last - after);
  db.for_each_row<StoredRun>([&](StoredRun& run) { runs.push_back(std::move(run)); },
                             k_runs + "LEFT JOIN _run_assignment p ON run_id = r.id WHERE r.id > ? AND r.id <= ?",
                             after, last);
  return runs;
}

std::vector<StoredRun> load_runs_of_build(Database& db, BuildId build) {
  return db.load_all<StoredRun>(k_runs + "JOIN _run_assignment p ON run_id = r.id WHERE build_id = ?", build);
}

std::vector<StoredRun> load_unique_runs_of_series(Database& db, BuildId build, SeriesId series) {
  return db.load_all<StoredRun>(
      k_runs +
          "JOIN _run_assignment p ON run_id = r.id WHERE build_id = ? AND series_id = ? AND p.outcome != 'duplicate'",
      build, series);
}

std::vector<UploadId> list_uploads_of_build(Database& db, BuildId build) {
  return db.load_all<UploadId>(
      "SELECT DISTINCT upload_id FROM _run_assignment JOIN _run ON id = run_id"
      " WHERE build_id = ? AND _run_assignment.outcome != 'duplicate'",
      build);
}

std::vector<RunOccurrence> load_run_occurrences(Database& db, const StoredRun& run, RunNumber last) {
  const auto others = db.load_or_default<bool>("SELECT 1 FROM _run WHERE stated_time = ? AND identity = ? AND id != ?",
                                               run.stated_time, run.identity, run.number);
  if (!others) return {{run.number, run.upload, ""}};
  return db.load_all<RunOccurrence>(
      "SELECT id, upload_id, iif(p.outcome = 'duplicate', p.reason, '') FROM _run LEFT JOIN _run_assignment p ON "
      "run_id = id"
      " WHERE stated_time = ? AND identity = ? AND +id <= ? ORDER BY id",
      run.stated_time, run.identity, last);
}

std::optional<std::string> find_known_identity(Database& db, std::int64_t identity) {
  return db.find_first<std::string>("SELECT sha FROM _known_identity WHERE identity = ?", identity);
}

bool has_known_identities(Database& db) { return db.load_or_default<bool>("SELECT 1 FROM _known_identity"); }

void save_assignment(Database& db, RunNumber run, const RunAssignment& assignment) {
  if (assignment.build == BuildId::none) {
    db.run("DELETE FROM _run_assignment WHERE run_id = ?", run);
  } else {
    static const UpsertSql k_sql(
        format_insert_clause("_run_assignment", "run_id, build_id, series_id, time, outcome, reason"));
    db.replace(k_sql, run, assignment);
  }
}

void delete_runs_of_build(Database& db, const Build& build) {
  db.run(
      "INSERT OR IGNORE INTO _known_identity(identity, sha) SELECT identity, ? FROM _run_assignment p JOIN _run ON id "
      "= "
      "run_id"
      " WHERE build_id = ? AND p.outcome != 'duplicate'",
      build.sha.value_or(""), build.id);
  db.run("DELETE FROM _run WHERE id IN (SELECT run_id FROM _run_assignment WHERE build_id = ?)", build.id);
  db.run("DELETE FROM _run_slowdown WHERE run_id IN (SELECT run_id FROM _run_assignment WHERE build_id = ?)", build.id);
  db.run("DELETE FROM _run_assignment WHERE build_id = ?", build.id);
}

std::vector<BuildId> list_builds_of_upload(Database& db, UploadId upload) {
  return db.load_all<BuildId>(
      "SELECT DISTINCT build_id FROM _upload u CROSS JOIN _run r ON r.id BETWEEN u.first_run AND u.last_run"
      " AND r.upload_id = u.id CROSS JOIN _run_assignment p ON run_id = r.id WHERE u.id = ? AND p.outcome != "
      "'duplicate'",
      upload);
}

BuildId find_build_of_run(Database& db, RunNumber run) {
  return db.load_or_default<BuildId>("SELECT build_id FROM _run_assignment WHERE run_id = ?", run);
}

void mark_upload_stale(Database& db, UploadId upload) {
  db.run(
      "INSERT OR IGNORE INTO _stale_run(id) SELECT r.id FROM _upload u"
      " JOIN _run r ON r.id BETWEEN u.first_run AND u.last_run AND r.upload_id = u.id WHERE u.id = ?",
      upload);
}

void mark_build_stale(Database& db, BuildId build) {
  db.run("INSERT OR IGNORE INTO _stale_run(id) SELECT run_id FROM _run_assignment WHERE build_id = ?", build);
}

std::vector<RunNumber> take_stale_runs(Database& db, std::int64_t max_count) {
  auto runs = db.load_all<RunNumber>("SELECT id FROM _stale_run ORDER BY id LIMIT ?", max_count);
  if (!runs.empty()) db.run("DELETE FROM _stale_run WHERE id <= ?", runs.back());
  return runs;
}

bool has_stale_runs(Database& db) { return db.load_or_default<bool>("SELECT 1 FROM _stale_run"); }

}  // namespace tidemark::storage
