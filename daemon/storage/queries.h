#pragma once

// The queries of commands and reports. Users read the same data through the views.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "model/cause.h"
#include "model/change.h"
#include "model/run.h"
#include "storage/measurements.h"

namespace tidemark::storage {

struct CheckRow {
  BuildId build{};
  SeriesId series{};
  std::string page, lab;
  Metric metric{};
  Status status{};
  std::optional<double> value, median, lower, upper;
  std::string reason;  // Empty for an ordinary pass.
  CheckDiagnostics diagnostics;
  std::optional<double> effect_size, z_score;
  std::optional<double> run_median, run_min, run_max;
};

std::vector<CheckRow> load_checks(Database& db, BuildId build);

// Returns the first build of the uninterrupted sequence of base builds before `build` whose checks of the same series
// and metric satisfy `is_similar`.
BuildId find_first_similar_check(Database& db, const Build& build, const CheckRow& check,
                                 const std::function<bool(Status, const CheckDiagnostics&)>& is_similar);

// Returns the checks that opened the regressions which are still open, and whose range includes the base build without
// ending at it.
std::vector<CheckRow> load_later_opening_checks(Database& db, const Build& build);

// Returns the median over its clean runs.
std::optional<double> load_median_slowdown_factor(Database& db, BuildId build);

// A URL that a series loaded, before any rewrite, and one run of it.
struct LoadedPage {
  std::string url, stripped_components;
  std::int64_t identity = 0;
  std::string path;  // Of that run's file.

  auto tie_columns(this auto& x) { return std::tie(x.url, x.stripped_components, x.identity, x.path); }
};

std::vector<LoadedPage> load_loaded_pages(Database& db, BuildId build, SeriesId series);

std::vector<std::string> list_pages(Database& db);

// Returns the series of `project` that the base branch has values of.
std::vector<Series> load_base_series(Database& db, std::string_view project);

// Runs that share a page, an outcome and a reason.
struct RunGroup {
  std::string page;
  Outcome outcome{};
  std::string reason;
  std::int64_t run_count = 0;

  auto tie_columns(this auto& x) { return std::tie(x.page, x.outcome, x.reason, x.run_count); }
};

// Returns the groups of runs that have a reason: those that are not clean, and those with an implausible time.
std::vector<RunGroup> load_invalid_run_groups(Database& db, BuildId build);

// Groups the runs after `run` by outcome and reason, most frequent first.
std::vector<RunGroup> count_outcomes_after(Database& db, RunNumber run);

struct ChangeRow {
  Series series;
  History history{};
  Metric metric{};
  Direction direction{};
  Resolution resolution{};
  bool is_retired = false;
  Time since;
  int build_count = 0;
  double value = 0, median = 0;
  BuildId first_build{}, last_good_build{}, failed_build{}, end_build{};
  std::vector<Cause> causes;
};

// Returns the changes that began at or after `since`, oldest first.
std::vector<ChangeRow> load_changes_since(Database& db, Time since);

// Returns those of series that are still expected, oldest first.
std::vector<ChangeRow> load_open_regressions(Database& db);

// Returns the regressions that opened or ended at `build`.
std::vector<ChangeRow> load_regressions_changed_at(Database& db, BuildId build);

struct DriftRow {
  Series series;
  History history{};
  Metric metric{};
  Time since;
  double from = 0, to = 0;

  auto tie_columns(this auto& x) { return std::tie(x.series, x.history, x.metric, x.since, x.from, x.to); }
};

std::vector<DriftRow> load_drift(Database& db);

// A series in one base history.
struct SeriesRow {
  Series series;
  History history{};
  Time last_time, last_arrival;
  std::optional<Time> overdue_after;
  bool is_broken = false;
  BuildId last_build{};

  auto tie_columns(this auto& x) {
    return std::tie(x.series, x.history, x.last_time, x.last_arrival, x.overdue_after, x.is_broken, x.last_build);
  }
};

// Returns the series that their history still expects.
std::vector<SeriesRow> load_expected_series(Database& db);

// Changes whenever another connection has committed.
std::int64_t get_data_version(Database& db);

}  // namespace tidemark::storage
