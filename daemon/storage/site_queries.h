#pragma once

// The site's bulk queries for one series or one build.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/check.h"
#include "model/decision.h"
#include "storage/measurements.h"

namespace tidemark::storage {

// A value and its check.
struct ValueRow {
  Metric metric{};
  std::optional<double> value, min, max, median, lower, upper;
  std::optional<Status> status;
  std::string reason;

  auto tie_columns(this auto& x) {
    return std::tie(x.metric, x.value, x.min, x.max, x.median, x.lower, x.upper, x.status, x.reason);
  }
};

std::vector<ValueRow> load_values(Database& db, BuildId build, SeriesId series);

// Returns the builds that measured `series`, each with a flag that is true if its runs are excluded.
std::vector<std::pair<BuildId, bool>> list_builds_of_series(Database& db, SeriesId series);

// Returns the slowdown factors of the series' runs, by build.
std::unordered_map<BuildId, std::vector<double>> load_slowdown_factors(Database& db, SeriesId series);

struct RunRow {
  RunNumber number = 0;
  SeriesId series{};
  Time time;
  Outcome outcome{};
  std::string reason;
  std::optional<double> slowdown_factor;
  decltype(Metrics::core) metrics;

  auto tie_columns(this auto& x) {
    return std::tie(x.number, x.series, x.time, x.outcome, x.reason, x.slowdown_factor, x.metrics);
  }
};

std::vector<RunRow> load_run_rows(Database& db, BuildId build);

// Returns each run's path in the drop directory. An HTML report is preferred to its JSON.
std::map<RunNumber, std::string> load_run_file_paths(Database& db, BuildId build);

// A decision made by command, or an accept file that has reached the base branch.
struct DecisionRow {
  Decision decision;
  std::string file;
  BuildId build{};            // None for `accept --before`, and for a commit that has not arrived.
  std::set<SeriesId> series;  // The series that an accept command's waivers apply to.
};

// Newest first.
std::vector<DecisionRow> load_decision_rows(Database& db);

}  // namespace tidemark::storage
