#pragma once

// The series that a history expects of every build. A lost shard, a lost device and a changed lab all show here.

#include <functional>
#include <optional>
#include <vector>

#include "evaluation/history_entry.h"
#include "model/verdict.h"

namespace tidemark {

struct ExpectedSeries {
  SeriesId id{};
  Time since;               // A position time.
  ArrivalKey last_arrival;  // Of the last build that measured it.
  int absence_count = 0;    // The commits or batches since then that were to measure it.
  int usual_gap = 1;        // In batches.
  std::optional<Time> missing_since;
  bool has_values = false;  // A series that never had any is not expected.

  bool operator==(const ExpectedSeries&) const = default;
};

struct ExpectedSeriesSet {
  std::vector<ExpectedSeries> series;  // By id.

  [[nodiscard]] const ExpectedSeries* find(SeriesId id) const;

  // Takes in the series that `build` has measured, and drops those that have retired. If `is_new_commit`, the build
  // counts against each other series for which `is_intended` holds.
  void add_build(const Verdict& verdict, const Build& build, bool is_new_commit,
                 const std::function<bool(SeriesId)>& is_intended);

  // Returns those that are expected of `build` and that `verdict` lacks.
  [[nodiscard]] std::vector<SeriesId> find_missing(const Verdict& verdict, const Build& build) const;

  bool operator==(const ExpectedSeriesSet&) const = default;
};

}  // namespace tidemark
