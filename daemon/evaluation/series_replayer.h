#pragma once

// Evaluates the builds of one series in memory, each as the child of the one before it and with no waivers.

#include <deque>
#include <vector>

#include "evaluation/series_input.h"

namespace tidemark {

class SeriesReplayer {
 public:
  SeriesReplayer(const GateSettings& settings, const SeriesRules& rules, const TestStrategy& strategy)
      : settings_(settings), rules_(rules), strategy_(strategy) {}

  // Evaluates `measurement` as the next base build. `series_count` is the size of that build.
  const SeriesEvaluation& add_build(const Build& build, const Measurement& measurement, std::size_t series_count);

  // Evaluates it as a branch of the last build, by `strategy`, and changes nothing. `earlier_attempt` may be null.
  [[nodiscard]] SeriesEvaluation test_branch(const Measurement& measurement, const TestStrategy& strategy,
                                             std::size_t series_count, const HistoryEntry* earlier_attempt) const;

  // Returns a replayer that continues this one's history. It must not outlive this one, or its next add_build().
  [[nodiscard]] SeriesReplayer fork() const;

  // The last build and its ancestors.
  [[nodiscard]] Ancestors get_ancestors() const { return ancestors_; }

 private:
  const GateSettings& settings_;
  const SeriesRules& rules_;
  const TestStrategy& strategy_;
  std::deque<SeriesEvaluation> evaluations_;
  std::vector<const HistoryEntry*> ancestors_;
};

}  // namespace tidemark
