#pragma once

// The evaluation of a build. Nothing else makes a verdict.

#include <optional>
#include <vector>

#include "evaluation/build_input.h"
#include "evaluation/expected_series.h"
#include "evaluation/series_input.h"

namespace tidemark {

// What a base history knows after one of its builds, besides the entries of its series.
struct BaseState {
  ExpectedSeriesSet expected;
  BuildId commit_id{};  // Of the latest build that measured anything,
  Time position_time;   // and where that is in the order.
  Time last_run_time;

  bool operator==(const BaseState&) const = default;
};

struct BuildEvaluation {
  Verdict verdict;
  // One for each of the input's measurements; std::nullopt where that is excluded or ignored.
  std::vector<std::optional<SeriesEvaluation>> series;
  // Of all that each series' result depends on, besides its own runs and history. The stored results of other series
  // can be kept only while this is the same.
  std::int64_t context_hash = 0;

  // Only of a base build.
  BaseState state;
  std::vector<AcceptFileArrival> arrivals;
};

// `state` and `previous_verdict` are those of the build before it in its history.
BuildEvaluation evaluate_base_build(const BuildInput& input, const BaseState& state, const Verdict& previous_verdict,
                                    const GateSettings& settings);

// What a branch build meets at its position.
struct BranchContext {
  const BaseState& commits;
  const BaseState& scheduled;
  const Verdict* earlier_verdict = nullptr;  // After the same commit's attempt before this one.
  std::optional<Time> oldest_base_time;      // Set in a baseline snapshot that lacks the older commits.
};

BuildEvaluation evaluate_branch_build(const BuildInput& input, const BranchContext& context,
                                      const GateSettings& settings);

}  // namespace tidemark
