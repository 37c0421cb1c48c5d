#include "evaluation/slowdown.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "evaluation/parameters.h"
#include "stats/descriptive.h"

namespace tidemark {
namespace {

constexpr double k_steps_per_log = 24;
constexpr double k_work_offset_ms = 5;  // The ratio of two tiny times means nothing.
constexpr std::size_t k_group_count = k_slowdown_groups.size();

std::uint8_t quantize_time(double time) {
  return static_cast<std::uint8_t>(std::clamp(k_steps_per_log * std::log(static_cast<float>(time)) + 0.5, 1.0, 255.0));
}

double get_exponent(std::size_t index) { return index == RunTimes::k_benchmark_index ? k_benchmark_exponent : 1; }

// Returns the weight of each time in the covariate. A commit mostly changes a few groups and a busy machine all of
// them, so a group that is far from both the other groups and the benchmark has changed with the commit.
auto select_weights(const auto& rises, bool has_benchmark) {
  auto sorted = rises;
  std::sort(sorted.begin(), sorted.begin() + k_group_count);
  const double benchmark = has_benchmark ? rises.back() : sorted[3];
  const double min_rise = std::min(sorted[3], benchmark) - k_max_group_fall;
  const double max_rise = std::max(sorted[3] < benchmark ? sorted[3] : sorted[2],
                                   (sorted[1] + sorted[2] + benchmark) / 3 + k_max_group_rise);
  auto weights = rises;
  for (double& weight : weights) weight = weight >= min_rise && weight <= max_rise ? 1 : 0;
  weights.back() = has_benchmark ? 1 : 0;
  return weights;
}

}  // namespace

RunTimes RunTimes::create(const CleanRun& run) {
  constexpr double k_benchmark_unit = 1e5;
  RunTimes times;
  if (std::ranges::max(run.work) > 0) {
    std::ranges::transform(k_slowdown_groups, times.steps.begin(), [&](Work group) {
      return quantize_time(run.work[std::to_underlying(group)] + k_work_offset_ms);
    });
  }
  if (run.benchmark_index > 0) times.steps.back() = quantize_time(k_benchmark_unit / run.benchmark_index);
  return times;
}

double RunTimes::get_log_time(std::size_t index) const { return steps[index] / k_steps_per_log; }

double RunTimes::compute_mean_log_work() const {
  return std::accumulate(steps.begin(), steps.begin() + k_group_count, 0) / k_steps_per_log / k_group_count;
}

void SlowdownEstimator::add_runs(std::span<const RunTimes> runs) {
  for (const RunTimes& run : runs) {
    std::ranges::transform(step_sums_, run.steps, step_sums_.begin(), std::plus());
    has_work_ &= run.has_work();
    has_benchmark_ &= run.has_benchmark();
  }
  run_count_ += static_cast<int>(runs.size());
}

std::optional<SlowdownSource> SlowdownEstimator::select_source(std::span<const RunTimes> runs) const {
  if (run_count_ == 0) return std::nullopt;
  if (has_work_ && std::ranges::all_of(runs, &RunTimes::has_work)) return SlowdownSource::work;
  if (has_benchmark_ && std::ranges::all_of(runs, &RunTimes::has_benchmark)) return SlowdownSource::benchmark;
  return std::nullopt;
}

SlowdownEstimator::LogTimes SlowdownEstimator::compute_mean_rises(std::span<const RunTimes> runs) const {
  LogTimes rises{};
  for (const RunTimes& run : runs) std::ranges::transform(rises, run.steps, rises.begin(), std::plus());
  for (std::size_t index = 0; index < rises.size(); ++index) {
    const double usual = static_cast<double>(step_sums_[index]) / run_count_;
    rises[index] = (rises[index] / static_cast<double>(runs.size()) - usual) * get_exponent(index) / k_steps_per_log;
  }
  return rises;
}

void SlowdownEstimator::append_log_slowdowns(SlowdownSource source, std::span<const RunTimes> job_runs,
                                             std::span<const RunTimes> group_runs, std::vector<double>& output) const {
  LogTimes weights{};
  weights.back() = 1;
  if (source == SlowdownSource::work) {
    weights = select_weights(compute_mean_rises(group_runs),
                             has_benchmark_ && std::ranges::all_of(group_runs, &RunTimes::has_benchmark));
  }
  const double weight_sum = std::reduce(weights.begin(), weights.end());
  for (std::size_t index = 0; index < weights.size(); ++index)
    weights[index] *= get_exponent(index) / (weight_sum * k_steps_per_log);
  const double usual = std::inner_product(weights.begin(), weights.end(), step_sums_.begin(), 0.0) / run_count_;
  for (const RunTimes& run : job_runs)
    output.push_back(std::inner_product(weights.begin(), weights.end(), run.steps.begin(), -usual));

  // One run's times are a noisy measure of a speed that mostly lasts for the job.
  const auto slowdowns = std::span(output).last(job_runs.size());
  const double job_mean = stats::compute_mean(slowdowns);
  for (double& slowdown : slowdowns) slowdown = std::lerp(slowdown, job_mean, k_job_mean_weight);
}

double compute_benchmark_slowdown(std::span<const RunTimes> runs) {
  if (runs.empty() || !std::ranges::all_of(runs, &RunTimes::has_benchmark)) return 0;
  const double sum = std::ranges::fold_left(runs, 0.0, [](double total, const RunTimes& run) {
    return total + run.get_log_time(RunTimes::k_benchmark_index);
  });
  return k_benchmark_exponent * sum / static_cast<double>(runs.size());
}

}  // namespace tidemark
