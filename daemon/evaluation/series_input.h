#pragma once

#include <optional>
#include <span>
#include <vector>

#include "evaluation/history_entry.h"
#include "model/verdict.h"
#include "settings/series_rules.h"

namespace tidemark {

class TestStrategy;

// What `accept --before` has taken of one series: the lasting changes that began by these times.
struct AcceptedBefore {
  PerMetric<std::optional<Time>> metrics;
  std::optional<Time> whole_series;  // A redirect, an empty page or its removal too.
};

// All that the evaluation of one series of one build reads.
struct SeriesInput {
  const Build& build;
  const Measurement& measurement;
  const SeriesRules& rules;
  const TestStrategy& strategy;
  double rejection_z = 0;

  Ancestors ancestors;
  std::span<const HistoryEntry> successors;  // Of a branch's base commit, oldest first.
  const HistoryEntry* earlier_attempt = nullptr;
  const HistoryEntry* previous_entry = nullptr;  // On the base branch, by position.
  bool is_base_measured = true;                  // The first of `ancestors` is the build's base commit.

  std::vector<Waiver> file_waivers;  // Those that no base build has used up.
  std::span<const Waiver> command_waivers;
  AcceptedBefore accepted_before;
};

struct SeriesEvaluation {
  HistoryEntry entry;
  std::vector<Check> checks;                            // Empty if the series has no gated metric.
  std::vector<Change> resolved;                         // What this attempt has ended.
  std::vector<std::optional<double>> slowdown_factors;  // Of each clean run.
  bool is_new = false;                                  // It has no reference, and nobody accepted that.
  bool has_fault = false, is_newly_broken = false;
  ControlUse control_use{};
};

}  // namespace tidemark
