#include "storage/verdicts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <ranges>
#include <span>
#include <string_view>
#include <utility>

#include "evaluation/summary_statistics.h"
#include "storage/blobs.h"
#include "storage/history_entries.h"
#include "util/hash.h"

namespace tidemark::storage {
namespace {

std::int64_t compute_result_digest(std::int64_t measurement_digest, const Blob& entry_blob,
                                   const SeriesEvaluation& evaluation, const Explanations& explanations) {
  Hash digest;
  digest.add(measurement_digest, entry_blob.bytes, evaluation.resolved.size());
  for (const auto& factor : evaluation.slowdown_factors) digest.add(factor);
  for (const Check& check : evaluation.checks) {
    const EffectEstimate estimate = check.estimate.value_or(EffectEstimate());
    const Band band = check.band.value_or(Band());
    digest.add(std::array{check.value.value_or(-1), band.median, band.half_width, estimate.effect, estimate.z_score,
                          static_cast<double>(check.status), static_cast<double>(check.metric)},
               check.estimate.has_value(), check.band.has_value());
  }
  for (const auto& explanation : explanations) {
    if (explanation) digest.add(explanation->reason, serialize_blob(explanation->diagnostics).bytes);
  }
  return digest.value();
}

// One column of something that may be absent.
template <class T, class Part>
auto get_optional_member(const std::optional<T>& whole, Part part) {
  return whole ? std::optional(std::invoke(part, *whole)) : std::nullopt;
}

void save_values(Database& db, BuildId build, const SeriesMeasurement& series_measurement,
                 std::span<const Check> checks, const Explanations& explanations) {
  static const std::string k_sql =
      "INSERT" +
      format_insert_clause(
          "_value",
          "build_id, series_id, metric, p75, median, min, max, run_count, pooled_p75, status, band_median, lower,"
          " upper, effect_size, z_score, reason, diagnostics");
  const bool is_invalid = std::ranges::any_of(checks, invalidates_series, &Check::reason_code);
  const std::optional<Explanation> unexplained;
  std::vector<Metric> metrics(std::from_range, k_core_metrics);
  for (const Check& check : checks) {
    if (!is_core_metric(check.metric)) metrics.push_back(check.metric);
  }
  for (const Metric metric : metrics) {
    const auto summary = is_invalid ? std::nullopt : summarize_metric(metric, series_measurement.measurement.runs);
    const auto check = std::ranges::find(checks, metric, &Check::metric);
    const bool is_checked = check != checks.end();
    if (!summary && !is_checked) continue;
    const auto p75 = get_optional_member(summary, &SummaryStatistics::p75);
    const auto band = is_checked ? check->band : std::nullopt;
    const auto estimate = is_checked ? check->estimate : std::nullopt;
    const auto& explanation = is_checked ? explanations[check - checks.begin()] : unexplained;
    db.run(
        k_sql, build, series_measurement.series, metric, p75, get_optional_member(summary, &SummaryStatistics::median),
        get_optional_member(summary, &SummaryStatistics::min), get_optional_member(summary, &SummaryStatistics::max),
        get_optional_member(summary, &SummaryStatistics::run_count),
        is_checked && check->value != p75 ? check->value : std::nullopt,
        is_checked ? std::optional(check->status) : std::nullopt, get_optional_member(band, &Band::median),
        get_optional_member(band, &Band::get_lower), get_optional_member(band, &Band::get_upper),
        get_optional_member(estimate, &EffectEstimate::effect), get_optional_member(estimate, &EffectEstimate::z_score),
        get_optional_member(explanation, &Explanation::reason),
        get_optional_member(explanation, [](const Explanation& stored) { return serialize_blob(stored.diagnostics); }));
  }
}

constexpr std::string_view k_last_of_group =
    " FROM _verdict WHERE attempt_group_id = (SELECT attempt_group_id FROM _verdict WHERE build_id = ?)"
    " ORDER BY position DESC";

constexpr std::string_view k_head_before =
    " FROM _verdict WHERE project = ? AND history = ? AND position < ? ORDER BY position DESC";

using HeadRow = std::tuple<SortKey, Blob, Blob>;

HistoryHead deserialize_head(const HeadRow& row) {
  const auto& [position, verdict, state] = row;
  return {
      .position = position, .verdict = deserialize_blob<Verdict>(verdict), .state = deserialize_blob<BaseState>(state)};
}

}  // namespace

bool save_series_result(Database& db, const Build& build, const SeriesMeasurement& measured,
                        std::int64_t measurement_digest, const SeriesEvaluation* evaluation,
                        const Explanations& explanations) {
  const SeriesId series = measured.series;
  const auto old_digest = find_entry_digest(db, build.id, series);
  if (evaluation == nullptr) {
    delete_entries(db, build.id, std::set{series});
    delete_series_results(db, build.id, std::set{series});
    save_values(db, build.id, measured, {}, {});
    return old_digest.has_value();
  }
  const Blob entry_blob = serialize_blob(evaluation->entry);
  const std::int64_t digest = compute_result_digest(measurement_digest, entry_blob, *evaluation, explanations);
  if (old_digest == digest) return false;
  // A series that was ignored until now has values and no entry.
  if (old_digest ||
      db.load_or_default<bool>("SELECT 1 FROM _value WHERE build_id = ? AND series_id = ?", build.id, series))
    delete_series_results(db, build.id, std::set{series});
  save_entry(db, build, series, evaluation->entry, entry_blob, digest);
  save_values(db, build.id, measured, evaluation->checks, explanations);
  for (const Change& change : evaluation->resolved) save_change(db, series, build.history, change);
  for (const auto& [run, factor] : std::views::zip(measured.measurement.runs, evaluation->slowdown_factors))
    db.run("REPLACE INTO _run_slowdown(run_id, slowdown_factor) VALUES (?, ?)", run.number, factor);
  return true;
}

void delete_series_results(Database& db, BuildId build_id, const SeriesFilter& only) {
  if (!only) {
    db.run("DELETE FROM _value WHERE build_id = ?", build_id);
    db.run("DELETE FROM _change WHERE end_build = ?", build_id);
    return;
  }
  for (const SeriesId series : *only) {
    db.run("DELETE FROM _value WHERE build_id = ? AND series_id = ?", build_id, series);
    db.run("DELETE FROM _change WHERE series_id = ? AND end_build = ?", series, build_id);
  }
}

std::optional<StoredVerdict> find_stored_verdict(Database& db, BuildId build_id) {
  return db
      .find_first<std::pair<Blob, std::int64_t>>("SELECT verdict, context_hash FROM _verdict WHERE build_id = ?",
                                                 build_id)
      .transform([](const auto& row) { return StoredVerdict{deserialize_blob<Verdict>(row.first), row.second}; });
}

bool save_verdict(Database& db, const Build& build, const BuildEvaluation& evaluation) {
  const Verdict& verdict = evaluation.verdict;
  const Blob verdict_blob = serialize_blob(verdict);
  const Blob state_blob = serialize_blob(evaluation.state);
  const auto run = [&](std::string_view sql) {
    return db.run(sql, build.id, verdict.attempt_group_id, build.project, build.history, build.position, verdict.status,
                  evaluation.context_hash, verdict_blob, state_blob) > 0;
  };
  constexpr std::string_view k_columns =
      "attempt_group_id, project, history, position, status, context_hash, verdict, state";
  static const std::string k_insert =
      "INSERT OR IGNORE" + format_insert_clause("_verdict", fmt::format("build_id, {}", k_columns));
  // An update writes only the pages of a large verdict that differ.
  static const std::string k_update =
      fmt::format("UPDATE _verdict SET ({0}) = ({1}) WHERE build_id = ?1 AND ({0}) != ({1})", k_columns,
                  "?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9");
  return run(k_insert) || run(k_update);
}

void delete_verdict(Database& db, BuildId build_id) { db.run("DELETE FROM _verdict WHERE build_id = ?", build_id); }

std::optional<HistoryHead> find_head_before(Database& db, const HistoryId& history, const SortKey& position) {
  static const std::string k_sql = fmt::format("SELECT position, verdict, state{}", k_head_before);
  return db.find_first<HeadRow>(k_sql, history.project, history.kind, position).transform(deserialize_head);
}

SortKey find_head_position_before(Database& db, const HistoryId& history, const SortKey& position) {
  static const std::string k_sql = fmt::format("SELECT position{}", k_head_before);
  return db.load_or_default<SortKey>(k_sql, history.project, history.kind, position);
}

void save_change(Database& db, SeriesId series, History history, const Change& change) {
  static const std::string k_sql =
      "INSERT" +
      format_insert_clause(
          "_change",
          "series_id, history, metric, direction, resolution, since, build_count, value, median, first_build,"
          " last_good_build, failed_build, end_build");
  db.run(k_sql, series, history, change.metric, change.direction, change.resolution, change.since, change.build_count,
         change.get_new_level(), change.old_level, change.first_build, change.last_good_build, change.failed_build,
         change.end_build);
}

std::optional<Verdict> find_attempt_verdict(Database& db, BuildId build) {
  return get_optional_member(db.find_first<Blob>("SELECT verdict FROM _verdict WHERE build_id = ?", build),
                             deserialize_blob<Verdict>);
}

Verdict load_group_verdict(Database& db, BuildId build) {
  const auto blob = db.find_first<Blob>(fmt::format("SELECT verdict{}", k_last_of_group), build);
  return blob ? deserialize_blob<Verdict>(*blob) : Verdict{.errors = {errors::OlderThanSnapshot()}};
}

Status load_group_status(Database& db, BuildId build) {
  static const std::string k_sql = fmt::format("SELECT status{}", k_last_of_group);
  return db.find_first<Status>(k_sql, build).value_or(Verdict().status);
}

}  // namespace tidemark::storage
