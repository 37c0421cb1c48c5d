#pragma once

// Evaluates the dirty builds of one project in order, and follows each change until later builds no longer read it.

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>

#include "evaluation/build_evaluation.h"
#include "materialize/dirty_set.h"
#include "materialize/history_loader.h"
#include "storage/verdicts.h"

namespace tidemark {

// Where results go: into the database, or into a replay.
class EvaluationSink {
 public:
  virtual ~EvaluationSink() = default;

  // Must store the evaluation's entry in the evaluator's `result_db`. `evaluation` is null for a series that is
  // excluded or ignored. Returns whether the result differs from the stored one.
  virtual bool take_series(const Build& build, const SeriesMeasurement& measured, std::int64_t measurement_digest,
                           const SeriesEvaluation* evaluation) = 0;

  // Follows the build's series. Returns whether its accept files differ from the stored ones.
  virtual bool take_build(const Build& build, const BuildEvaluation& evaluation) = 0;

  // Called for each series that has changed, once the last build of its base history has been evaluated. `ancestors`
  // start at its last entry, and are empty if it has none.
  virtual void take_final_entries(const HistoryId& history, const ConfiguredSeries& series, Ancestors ancestors,
                                  bool is_expected) = 0;
  virtual void take_final_head(const HistoryId& history, const storage::HistoryHead& head) = 0;
};

class ProjectEvaluator {
 public:
  struct Options {
    storage::Database& db;
    storage::Database& result_db;  // Of entries and verdicts. Only `replay` keeps it apart from `db`.
    const GateSettings& settings;
    std::span<const Decision> decisions;
    std::string project;
    const DirtySet& dirty;
    EvaluationSink& sink;
  };

  explicit ProjectEvaluator(const Options& options);

  // For a series whose entries in marked builds have been deleted. One of another project is ignored.
  void add_changed_series(storage::SeriesHistoryId id);

  // For accept files that have been deleted from the registry with a marked build.
  void invalidate_accept_files() { have_accept_files_changed_ = true; }

  void run();

 private:
  // The positions of a base history whose results may differ from the stored ones.
  struct ChangedRange {
    SortKey begin = SortKey::end();
    std::optional<Time> last_position_time;  // std::nullopt if it reaches the end of the history.
    bool is_whole = false;                   // In every series.
  };

  using Evaluate = std::function<BuildEvaluation(const BuildInput&)>;
  using IsStale = std::function<bool(SeriesId)>;

  // Evaluates the build's stale series, or all of them if `is_stale` is empty or its context has changed.
  std::pair<storage::MeasurementList, BuildEvaluation> evaluate_build(const Build& build, const IsStale& is_stale,
                                                                      const Evaluate& evaluate);

  // Returns the series whose results have changed.
  std::vector<SeriesId> save_series(const Build& build, const storage::MeasurementList& measured,
                                    BuildEvaluation& evaluation);

  storage::HistoryHead load_head(History history, const SortKey& position);

  // Whether an accept file that arrived after the start of `dirty` names one of its commits, whose position it reads.
  bool is_named_by_accept_file(const DirtySet::Range& dirty, Time begin_time);

  ChangedRange evaluate_base_history(History history);
  void finish_base_history(History history, const storage::HistoryHead& head);
  void evaluate_branches(const ChangedRange& commits, const ChangedRange& scheduled);

  Options options_;
  HistoryLoader loader_;
  std::vector<Decision> accepts_before_;
  bool has_accepts_ = false, has_bad_files_;  // Mostly false, which saves a query for each build.
  bool have_accept_files_changed_ = false;
  std::map<History, std::set<SeriesId>> changed_series_;
};

}  // namespace tidemark
