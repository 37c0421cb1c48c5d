#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "site/catalog.h"

namespace tidemark {

// The values of one series in one attempt group.
struct Column {
  const Build* build = nullptr;
  std::vector<storage::ValueRow> rows;
  std::array<float, k_resource_type_count> bytes_by_type{};
  std::optional<double> slowdown_factor;
  bool is_excluded = false;
  std::string upgrade;  // The tool and the browser, if either changed here.
  std::vector<const storage::DecisionRow*> decisions;

  // Returns null if `metric` has neither a value nor a check.
  [[nodiscard]] const storage::ValueRow* find_row(Metric metric) const;
  [[nodiscard]] std::optional<double> get_value(Metric metric) const;
  [[nodiscard]] std::optional<Status> get_status(Metric metric) const;
};

// One series in one base history, oldest first.
struct Timeline {
  Series series;
  History history{};
  Metrics budgets;
  std::vector<Column> columns;
  std::vector<const storage::DecisionRow*> decisions;  // All that apply to it, newest first.

  [[nodiscard]] std::set<Metric> list_metrics() const;

  // Returns the last column that is not excluded, or null.
  [[nodiscard]] const Column* find_latest() const;
};

// Returns the timeline of the commits and then that of the scheduled batches, omitting an empty one.
std::vector<Timeline> load_timelines(storage::Database& db, const Catalog& catalog, const Series& series,
                                     const GateSettings& settings);

}  // namespace tidemark
