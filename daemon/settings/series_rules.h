#pragma once

// The settings that apply to one series.

#include <set>
#include <span>

#include "model/series.h"
#include "settings/settings.h"

namespace tidemark {

bool matches_series(const PageSelector& selector, const Series& series);

struct IgnoredMetrics {
  bool whole_page = false;
  std::set<Metric> metrics;

  [[nodiscard]] bool has(Metric metric) const { return whole_page || metrics.contains(metric); }
};

IgnoredMetrics get_ignored_metrics(const Series& series, std::span<const PageIgnore> ignores);

struct SeriesRules {
  Metrics budgets;
  IgnoredMetrics ignored;

  [[nodiscard]] bool is_gated(Metric metric, const GateSettings& settings) const {
    return settings.metrics[metric].gated && !ignored.has(metric);
  }
};

// If several budgets match, the most specific pattern wins, and among equals the last.
SeriesRules get_series_rules(const Series& series, const GateSettings& settings);

}  // namespace tidemark
