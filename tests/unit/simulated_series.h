#pragma once

// One series whose builds are evaluated in memory, with any ancestry and with waivers.

#include <deque>
#include <ranges>
#include <vector>

#include "evaluation/ancestry.h"
#include "evaluation/attempts.h"
#include "evaluation/series_evaluation.h"
#include "evaluation/test_strategy.h"

namespace tidemark {

class SimulatedSeries {
 public:
  // Evaluates the next commit or batch, or with `is_retry` another attempt of the last one.
  const SeriesEvaluation& add_build(const Measurement& measurement, bool is_retry = false) {
    const BuildId id{++build_count_};
    const BuildId commit_id = is_retry ? entries_.back()->commit_id : id;
    const Time time = Time(std::chrono::days(entries_.size()) + std::chrono::seconds(build_count_));
    Build build{.id = id, .history = history, .first_attempt_id = commit_id, .position_time = time};
    build.time = time;
    const HistoryEntry* previous = entries_.empty() ? nullptr : entries_.back();
    if (is_retry) entries_.pop_back();
    evaluations_.push_back(evaluate(build, measurement, entries_.size(), is_retry ? previous : nullptr, previous));
    entries_.push_back(&evaluations_.back().entry);
    return evaluations_.back();
  }

  // Evaluates a branch whose base is the commit with `base_index`.
  [[nodiscard]] SeriesEvaluation test_branch(const Measurement& measurement, std::size_t base_index,
                                             const HistoryEntry* earlier_attempt = nullptr) const {
    return evaluate({.history = History::branch}, measurement, base_index + 1, earlier_attempt, nullptr);
  }

  [[nodiscard]] std::size_t count_commits() const { return entries_.size(); }
  [[nodiscard]] const HistoryEntry& get_last_entry() const { return *entries_.back(); }

  // Returns the first `count` entries, newest first, as far as an evaluation reads them.
  [[nodiscard]] std::vector<const HistoryEntry*> list_ancestors(std::size_t count) const {
    std::vector<const HistoryEntry*> ancestors(std::from_range, std::span(entries_).first(count) | std::views::reverse);
    ancestors.resize(count_within_lookback(ancestors, Lookback(history, settings)));
    return ancestors;
  }

  GateSettings settings = [] {
    GateSettings defaults;
    defaults.update_tracked_metrics();
    return defaults;
  }();
  SeriesRules rules;
  History history = History::commits;
  std::size_t series_count = 1;
  std::vector<Waiver> waivers;  // As from `tidemark accept`, for each build until they are cleared.

 private:
  [[nodiscard]] SeriesEvaluation evaluate(const Build& build, const Measurement& measurement,
                                          std::size_t ancestor_count, const HistoryEntry* earlier_attempt,
                                          const HistoryEntry* previous) const {
    const auto ancestors = list_ancestors(ancestor_count);
    return evaluate_series({.build = build,
                            .measurement = measurement,
                            .rules = rules,
                            .strategy = get_strategy(settings),
                            .rejection_z = compute_check_rejection_z(series_count, settings),
                            .ancestors = ancestors,
                            .earlier_attempt = earlier_attempt,
                            .previous_entry = previous,
                            .command_waivers = waivers},
                           settings);
  }

  std::deque<SeriesEvaluation> evaluations_;
  std::vector<const HistoryEntry*> entries_;  // The last attempt of each commit, oldest first.
  std::int64_t build_count_ = 0;
};

}  // namespace tidemark
