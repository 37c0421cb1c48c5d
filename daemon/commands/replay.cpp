#include "commands/replay.h"

#include <algorithm>
#include <utility>

#include "evaluation/series_evaluation.h"
#include "evaluation/series_replayer.h"
#include "evaluation/series_summary.h"
#include "materialize/project_evaluator.h"
#include "storage/blobs.h"
#include "storage/decisions.h"
#include "storage/meta.h"

namespace tidemark {
namespace {

void record_sensitivity(Ancestors ancestors, const SeriesRules& rules, std::size_t series_count,
                        const GateSettings& settings, ReplayedPage& page) {
  if (ancestors.empty()) return;
  const double rejection_z = compute_check_rejection_z(series_count, settings);
  for (const MetricSummary& summary : summarize_series(ancestors, rules, settings).metrics) {
    if (summary.is_gated && !summary.is_warming && !page.sensitivity[summary.metric])
      page.sensitivity[summary.metric] =
          compute_sensitivity(ancestors, summary.metric, summary.band, rejection_z, settings);
  }
}

// Collects a Replay, and keeps the entries that later builds read in `result_db`.
class ReplaySink final : public EvaluationSink {
 public:
  ReplaySink(storage::Database& db, storage::Database& result_db, const GateSettings& settings, bool keeps_recording)
      : result_db_(result_db), settings_(settings), keeps_recording_(keeps_recording) {
    const auto all_series = storage::load_measured_series(db);
    std::map<std::string, int> series_counts;
    for (const auto& series : all_series) ++series_counts[series.page];
    for (const auto& series : all_series) {
      page_indexes_[series.id] = replay_.pages.size();
      replay_.pages.push_back({series_counts[series.page] == 1
                                   ? series.page
                                   : fmt::format("{} ({}, {})", series.page, series.project, series.lab)});
      SeriesRules rules = get_series_rules(series, settings);
      rules.budgets = {};
      for (const History history : {History::commits, History::scheduled})
        replay_.recording.push_back({rules, history});
    }
  }

  bool take_series(const Build& build, const SeriesMeasurement& measured, std::int64_t /*measurement_digest*/,
                   const SeriesEvaluation* evaluation) override {
    if (evaluation == nullptr) return false;
    storage::save_entry(result_db_, build, measured.series, evaluation->entry,
                        storage::serialize_blob(evaluation->entry), 0);
    if (evaluation->checks.empty()) return false;
    const std::size_t index = page_indexes_.at(measured.series);
    for (const Check& check : evaluation->checks)
      replay_.pages[index].checks[check.metric].push_back({check.value, check.status});
    if (!build.is_base()) return false;
    counter_.add(build.first_attempt_id, measured.series, *evaluation);
    if (keeps_recording_) {
      constexpr std::size_t k_max_measurement_count = 1000;
      auto& measurements = replay_.recording[2 * index + (build.history == History::scheduled ? 1 : 0)].measurements;
      if (measurements.size() == k_max_measurement_count) measurements.pop_front();
      latest_measurements_.push_back(
          &measurements.emplace_back(build.id, build.first_attempt_id, build.position_time, 1, measured.measurement));
    }
    return false;
  }

  bool take_build(const Build& build, const BuildEvaluation& evaluation) override {
    const Verdict& verdict = evaluation.verdict;
    if (build.is_base()) series_count_ = std::max<std::size_t>(1, verdict.series.size());
    for (RecordedMeasurement* recorded : std::exchange(latest_measurements_, {}))
      recorded->series_count = series_count_;
    group_statuses_[verdict.attempt_group_id] = verdict.status;
    if (build.sha || build.has_own_runs()) group_ids_.emplace_back(build.id, verdict.attempt_group_id);
    return false;
  }

  void take_final_entries(const HistoryId& /*history*/, const ConfiguredSeries& series, Ancestors ancestors,
                          bool is_expected) override {
    if (const auto index = page_indexes_.find(series.id); is_expected && index != page_indexes_.end())
      record_sensitivity(ancestors, series.rules, series_count_, settings_, replay_.pages[index->second]);
  }

  void take_final_head(const HistoryId& /*history*/, const storage::HistoryHead& /*head*/) override {}

  Replay finish(storage::Database& db, storage::Database& stored_db) {
    for (const auto& [build_id, group_id] : group_ids_) {
      const Status status = group_statuses_.at(group_id);
      ++replay_.verdicts[status];
      const Status stored_status = storage::load_group_status(stored_db, build_id);
      if (stored_status != status)
        replay_.changed.push_back({*storage::find_build(db, build_id), stored_status, status});
    }
    std::ranges::sort(replay_.changed, {}, [](const ChangedVerdict& change) { return change.build.position; });
    replay_.false_alarms = counter_.count();
    return std::move(replay_);
  }

 private:
  storage::Database& result_db_;
  const GateSettings& settings_;
  bool keeps_recording_;
  Replay replay_;
  FalseAlarmCounter counter_;
  std::size_t series_count_ = 1;                           // Of the latest base build.
  std::vector<RecordedMeasurement*> latest_measurements_;  // Of the build under evaluation.
  std::unordered_map<SeriesId, std::size_t> page_indexes_;
  std::vector<std::pair<BuildId, BuildId>> group_ids_;  // For each build, its attempt group.
  std::unordered_map<BuildId, Status> group_statuses_;
};

Replay replay_builds(storage::Database& db, storage::Database& stored_db, const GateSettings& settings,
                     bool keeps_recording) {
  const auto decisions = storage::load_decisions(db);
  DirtySet dirty;
  dirty.mark_all(db);
  storage::Database result_db("", storage::Access::create);
  ReplaySink sink(db, result_db, settings, keeps_recording);
  result_db.write([&] {
    for (const std::string& project : dirty.list_projects())
      ProjectEvaluator({.db = db,
                        .result_db = result_db,
                        .settings = settings,
                        .decisions = decisions,
                        .project = project,
                        .dirty = dirty,
                        .sink = sink})
          .run();
  });
  return sink.finish(db, stored_db);
}

}  // namespace

Replay replay_history(const std::vector<PageHistory>& history, const GateSettings& settings) {
  Replay replay;
  FalseAlarmCounter counter;
  BuildId last_id{};
  for (const PageHistory& page : history) {
    const auto series_id = static_cast<SeriesId>(replay.pages.size());
    ReplayedPage& replayed = replay.pages.emplace_back(ReplayedPage{page.page});
    RecordedSeries& series = replay.recording.emplace_back(create_recording(page, last_id, settings));
    SeriesReplayer replayer(settings, series.rules, series.select_strategy(settings));
    for (const RecordedMeasurement& recorded : series.measurements) {
      const SeriesEvaluation& evaluation = replayer.add_build(series.create_build(recorded), recorded.measurement, 1);
      std::optional<Status> status;
      for (const Check& check : evaluation.checks) {
        if (!check.value) continue;  // One metric's list may be shorter than another's.
        replayed.checks[check.metric].push_back({check.value, check.status});
        status = std::min(status.value_or(check.status), check.status);
      }
      if (status) ++replay.verdicts[*status];
      counter.add(last_id = recorded.id, series_id, evaluation);
    }
    record_sensitivity(replayer.get_ancestors(), series.rules, 1, settings, replayed);
    series.rules.budgets = {};
  }
  replay.false_alarms = counter.count();
  return replay;
}

Replay replay_database(const Materializer& materializer, const SettingsSource& source, bool keeps_recording) {
  const Settings settings = load_settings(materializer.get_settings().toml, source);
  storage::Database& db = materializer.get_db();
  if (storage::k_is_snapshot.get(db) &&
      settings.gate.tracked_metrics != materializer.get_settings().gate.tracked_metrics)
    throw Error("{} is a baseline copy, which has only the metrics of its own settings; replay its source",
                db.get_path());
  Replay replay;
  if (settings.assignment == materializer.get_settings().assignment) {
    db.read([&] { replay = replay_builds(db, db, settings.gate, keeps_recording); });
    return replay;
  }
  // Other profiles or labels produce other builds, which need a database of their own.
  const auto temporary = db.create_temporary_copy();
  Materializer(*temporary).change_settings(source);
  return replay_builds(*temporary, db, settings.gate, keeps_recording);
}

}  // namespace tidemark
