#pragma once

// The covariate of the test: how slow a run's machine was, by what its report says of the main thread's work.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/measurement.h"

namespace tidemark {

// The groups of work whose time indicates a machine's speed. Garbage collection is left out, because it is erratic.
inline constexpr std::array k_slowdown_groups = {Work::script, Work::layout, Work::compile,
                                                 Work::paint,  Work::html,   Work::other};

// The logarithms of a run's work times and of its benchmark time, quantized to steps of 4%, which is far below their
// noise. 0 stands for a time that the report lacks.
struct RunTimes {
  static constexpr std::size_t k_benchmark_index = k_slowdown_groups.size();

  std::array<std::uint8_t, k_slowdown_groups.size() + 1> steps{};

  static RunTimes create(const CleanRun& run);

  [[nodiscard]] bool has_work() const { return steps.front() != 0; }
  [[nodiscard]] bool has_benchmark() const { return steps.back() != 0; }
  [[nodiscard]] double get_log_time(std::size_t index) const;
  [[nodiscard]] double compute_mean_log_work() const;
};

// Work shows a machine that is busy only while the page loads, but takes a page that does more of everything for a
// slow machine. The benchmark does neither.
enum class SlowdownSource : std::uint8_t { work, benchmark };

// Compares runs with the usual machine, which is the mean of the runs that were added.
class SlowdownEstimator {
 public:
  void add_runs(std::span<const RunTimes> runs);

  // Returns the best source that all of `runs` and all added runs have.
  [[nodiscard]] std::optional<SlowdownSource> select_source(std::span<const RunTimes> runs) const;

  // Appends the logarithm of the slowdown factor of each of `job_runs`. `group_runs`, which include them and measured
  // the same code, decide which work groups have changed with that code and are left out.
  void append_log_slowdowns(SlowdownSource source, std::span<const RunTimes> job_runs,
                            std::span<const RunTimes> group_runs, std::vector<double>& output) const;

 private:
  using LogTimes = std::array<double, k_slowdown_groups.size() + 1>;

  [[nodiscard]] LogTimes compute_mean_rises(std::span<const RunTimes> runs) const;

  std::array<int, k_slowdown_groups.size() + 1> step_sums_{};
  int run_count_ = 0;
  bool has_work_ = true, has_benchmark_ = true;
};

// Returns the mean logarithm of the benchmark's time times k_benchmark_exponent, or 0 if a run lacks it.
double compute_benchmark_slowdown(std::span<const RunTimes> runs);

}  // namespace tidemark
