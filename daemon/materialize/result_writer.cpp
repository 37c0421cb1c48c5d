#include "materialize/result_writer.h"

#include "materialize/explainer.h"
#include "materialize/project_evaluator.h"
#include "storage/accept_files.h"
#include "storage/series_summaries.h"

namespace tidemark {
namespace {

class ResultWriter final : public EvaluationSink {
 public:
  ResultWriter(storage::Database& db, const GateSettings& settings) : db_(db), settings_(settings), explainer_(db) {}

  [[nodiscard]] std::size_t get_work_count() const { return work_count_; }

  bool take_series(const Build& build, const SeriesMeasurement& measured, std::int64_t measurement_digest,
                   const SeriesEvaluation* evaluation) override {
    ++work_count_;
    const auto explanations =
        evaluation == nullptr ? storage::Explanations() : explainer_.explain(build, measured, evaluation->checks);
    return storage::save_series_result(db_, build, measured, measurement_digest, evaluation, explanations);
  }

  bool take_build(const Build& build, const BuildEvaluation& evaluation) override {
    return build.history == History::commits && storage::replace_arrivals(db_, build, evaluation.arrivals);
  }

  void take_final_entries(const HistoryId& history, const ConfiguredSeries& series, Ancestors ancestors,
                          bool is_expected) override {
    constexpr std::size_t k_summary_work_count = 10;  // It has a row for each sample of each window.
    work_count_ += k_summary_work_count;
    if (ancestors.empty()) return storage::delete_series_summary(db_, history.kind, series.id);
    storage::save_series_summary(db_, history, series.id, summarize_series(ancestors, series.rules, settings_),
                                 storage::find_last_entry_position(db_, {series.id, history.kind}), is_expected);
  }

  void take_final_head(const HistoryId& history, const storage::HistoryHead& head) override {
    storage::update_expected_flags(db_, history, head.position, head.state.expected);
  }

 private:
  storage::Database& db_;
  const GateSettings& settings_;
  Explainer explainer_;
  std::size_t work_count_ = 0;
};

}  // namespace

std::size_t write_results(storage::Database& db, const GateSettings& settings, std::span<const Decision> decisions,
                          const DirtySet& dirty) {
  // The results of marked builds may lie at positions, or in projects, that they have left. They go first.
  bool has_deleted_accept_files = false;
  std::set<storage::SeriesHistoryId> deleted_series;
  for (const auto& [build_id, series] : dirty.get_builds()) {
    deleted_series.insert_range(storage::delete_entries(db, build_id, series));
    storage::delete_series_results(db, build_id, series);
    if (series) continue;
    storage::delete_verdict(db, build_id);
    has_deleted_accept_files |= storage::delete_arrivals(db, build_id);
  }

  ResultWriter writer(db, settings);
  for (const std::string& project : dirty.list_projects()) {
    ProjectEvaluator evaluator({.db = db,
                                .result_db = db,
                                .settings = settings,
                                .decisions = decisions,
                                .project = project,
                                .dirty = dirty,
                                .sink = writer});
    for (const auto& id : deleted_series) evaluator.add_changed_series(id);
    if (has_deleted_accept_files) evaluator.invalidate_accept_files();
    evaluator.run();
  }
  return writer.get_work_count();
}

}  // namespace tidemark
