#pragma once

// What a history stores of one series: for each commit or batch, its runs and the change points known after it.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evaluation/parameters.h"
#include "evaluation/slowdown.h"
#include "model/change.h"
#include "model/decision.h"

namespace tidemark {

// Evaluation works on costs: values that are turned so that higher is worse. The conversion is its own inverse.
constexpr double convert_to_cost(Metric metric, double value) {
  constexpr double k_max_score = 100;
  return is_score(metric) ? k_max_score - value : value;
}

// The runs of consecutive attempts.
struct RunSet {
  std::vector<std::uint32_t> attempt_sizes;
  std::vector<RunTimes> times;
  std::vector<float> costs;  // For each run, one for each tracked metric. NaN where the run lacks the metric.

  [[nodiscard]] std::size_t size() const { return times.size(); }
  [[nodiscard]] float get_cost(std::size_t run_index, std::size_t metric_index) const {
    return costs[run_index * (costs.size() / times.size()) + metric_index];
  }
};

// Consecutive base builds with the same fault.
struct FaultStreak {
  ReasonCode fault = ReasonCode::none;
  Time since;
  int build_count = 0;

  void add_build(ReasonCode new_fault, Time time) {
    const bool continues = new_fault == fault;
    *this = new_fault == ReasonCode::none
                ? FaultStreak()
                : FaultStreak{new_fault, continues ? since : time, continues ? build_count + 1 : 1};
  }

  // Whether one more build with `new_fault` makes a lasting change that began by `accepted_before`.
  [[nodiscard]] bool is_accepted(ReasonCode new_fault, std::optional<Time> accepted_before) const {
    return new_fault == fault && build_count + 1 >= k_min_window_size && since <= accepted_before;
  }
};

struct WindowSample {
  BuildId build_id{};
  double value = 0;
  double shift = 0;  // The part of `value` that accepts have added while another regression stayed open.

  void add_shift(double amount) {
    value += amount;
    shift += amount;
  }
};

struct OpenRegression {
  enum class Kind : std::uint8_t {
    step,
    work,  // The page does more work of every kind, which only the benchmark tells from a slow machine.
    creep,
  };

  Change change;
  Kind kind{};
  double min_size = 0;          // It is fixed once no more than this is left of it.
  Time range_begin, range_end;  // The position times of its first build, and of the build that confirmed it.
  ReferenceBuildIds reference_builds{};
  std::vector<CulpritRange> contributors;  // Of a creep, largest first.
};

// The cost that creep is measured from.
struct AcceptedLevel {
  double cost = 0;
  double benchmark_slowdown = 0;  // Of the machine that measured it.
  BuildId segment_start{};        // The segment whose first builds still refine it, if any.
};

// The upward change points below the threshold that no accept or improvement has offset.
struct SmallSteps {
  Time since;
  ReferenceBuildIds reference_builds{};  // Those before the first step.
  Change latest;
  Time latest_position_time;
  std::vector<CulpritRange> largest;  // Largest first.
};

// What is known of one metric after an entry. An entry is named by its `first_build_id`.
struct MetricState {
  int build_count = 0;       // Up to k_min_window_size.
  int pending_count = 0;     // The latest entries that may be the start of a shift.
  BuildId segment_start{};   // The latest change point.
  double segment_shift = 0;  // Its size.
  double last_level = 0;     // The cost of its segment, by the first builds.
  BuildId window_start{};    // The latest change of the accepted level by over the threshold.
  AcceptedLevel accepted;
  std::shared_ptr<const SmallSteps> small_steps;  // Null if there are none.
  std::vector<OpenRegression> regressions;        // Oldest first.
  std::vector<WindowSample> frozen_window;        // While a regression is open.
  Band earlier_band;                              // The window's band before the latest change point.
  FaultStreak loss;
  bool has_value = false;  // Whether later builds are expected to have the metric.
};

struct MetricRecord {
  enum class Role : std::uint8_t {
    absent,      // The entry has no value to trust.
    sample,      // It is part of references and noise pools.
    confounded,  // It teaches nothing.
  };

  double p75 = 0;            // As a cost.
  float machine_factor = 1;  // Turns `p75` into the cost on the usual machine.
  float own_shift = 0;       // Its `TestResult::primary_effect`.
  Role role = Role::absent;
  MetricState state;

  [[nodiscard]] double get_level() const { return p75 * machine_factor; }
};

// The order in which accept files arrive on the base branch.
struct ArrivalKey {
  Time position_time, time;

  auto operator<=>(const ArrivalKey&) const = default;
};

// What is known of the series as a whole after an entry.
struct SeriesState {
  bool has_values = false;
  std::string redirect;  // Where the page is known to end.
  FaultStreak fault;
  std::vector<Waiver> pending_waivers;  // Of accept files, until a build settles the series.
};

struct RunCounts {
  int loaded = 0, timed_out = 0;  // `loaded` includes `timed_out`.
};

// One commit or batch. The entry of a retry replaces the one before it, and has its runs too.
struct HistoryEntry {
  BuildId first_build_id{};  // The first of the pooled attempts.
  BuildId build_id{};        // The last of them that has values.
  BuildId commit_id{};
  bool is_scheduled = false;
  Time time;                      // Of the first attempt.
  ArrivalKey arrival;             // Of the last attempt.
  Time measured;                  // Of its last run.
  std::optional<Time> base_time;  // The position time of its base commit, if the job named one.

  RunSet runs, control_runs;
  std::vector<RunCounts> run_counts;  // For each attempt.
  int job_run_count = 0;              // The runs that the last attempt made.
  std::int64_t tools = 0;
  float benchmark_slowdown = 0;
  PageWeight weight;

  Status status = Status::pass;
  bool is_suspect = false, is_broken = false;
  SeriesId renamed_from{};               // The series whose history this entry continues.
  std::vector<Waiver> accepted_waivers;  // What `tidemark accept` took of its attempts.
  std::vector<Change> resolved;          // What its attempts have ended.

  SeriesState state;
  std::vector<MetricRecord> metrics;  // For each tracked metric.

  [[nodiscard]] Time get_position_time() const { return arrival.position_time; }
  [[nodiscard]] bool has_pending_shift() const {
    return std::ranges::any_of(metrics, [](const MetricRecord& record) { return record.state.pending_count > 0; });
  }
};

// A base commit and its measured ancestors, nearest first.
using Ancestors = std::span<const HistoryEntry* const>;

}  // namespace tidemark
