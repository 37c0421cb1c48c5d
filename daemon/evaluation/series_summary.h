#pragma once

// Where a series stands after the last build of a base history: what the views and `status` show.

#include <optional>
#include <vector>

#include "evaluation/history_entry.h"
#include "settings/series_rules.h"

namespace tidemark {

// A rise that is significant, but not enough to fail.
struct Drift {
  Time since;
  double from_value = 0;
};

struct MetricSummary {
  Metric metric{};
  std::vector<WindowSample> window;
  Band band;
  bool is_gated = false, is_warming = false;
  std::optional<Drift> drift;
  std::vector<Change> open_regressions;
};

struct SeriesSummary {
  Time last_time;
  std::optional<Time> overdue_after;  // Set for a series that is measured regularly.
  bool is_broken = false;
  std::vector<MetricSummary> metrics;  // The tracked metrics that it has.
};

// `ancestors` start at the series' last entry, and must not be empty.
SeriesSummary summarize_series(Ancestors ancestors, const SeriesRules& rules, const GateSettings& settings);

}  // namespace tidemark
