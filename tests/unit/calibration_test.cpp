// The two error rates of docs/statistics.md, on generated histories whose true distributions are known.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "catch.h"
#include "evaluation/band.h"
#include "evaluation/summary_statistics.h"
#include "fixtures.h"
#include "simulated_series.h"
#include "stats/descriptive.h"

namespace tidemark {
namespace {

constexpr std::array k_simulated_metrics = {Metric::lcp, Metric::tbt, Metric::cls, Metric::bytes};

// What a commit and its tools make of a page. TBT follows from `script_ms`.
struct TrueLevels {
  double lcp = 2400, script_ms = 600, cls = 0.03, bytes = 640'000;
  std::int64_t tools = 1;
};

// A page, its lab and its history, all drawn from one seed.
class SimulatedLab {
 public:
  explicit SimulatedLab(unsigned seed) : random_(seed) {
    series_.series_count = std::size_t{1} << draw_integer(0, 2);
    for (int build = draw_integer(0, 2) == 0 ? draw_integer(1, 8) : draw_integer(1, 100); build > 0; --build)
      add_commit();
  }

  [[nodiscard]] std::size_t count_series() const { return series_.series_count; }

  // Returns the index of a base commit: mostly the last, and otherwise a stale one.
  std::size_t draw_base_index() {
    const int last = static_cast<int>(commit_count_.size()) - 1;
    return draw_integer(0, 3) == 0 ? draw_integer(0, last) : last;
  }

  // Returns the levels of a branch that is no worse than its base. A constant metric may grow by under its threshold.
  TrueLevels draw_innocent_levels(std::size_t base_index) {
    TrueLevels levels = commit_count_[base_index];
    if (draw_chance(0.2)) levels.script_ms *= draw_real(0.3, 1);
    if (draw_chance(0.2)) levels.lcp *= draw_real(0.7, 1);
    if (draw_chance(0.2) && second_mode_chance_ == 0) levels.bytes *= draw_real(1, 1.045);
    return levels;
  }

  // Returns the levels of a branch in which one metric is worse by just over the margin.
  TrueLevels draw_regressed_levels(std::size_t base_index) {
    TrueLevels levels = commit_count_[base_index];
    const Metric metric = k_simulated_metrics[draw_integer(0, 3)];
    const double step = draw_real(1.05, 1.5) * measure_margin(levels, metric);
    if (metric == Metric::lcp) levels.lcp += step;
    if (metric == Metric::tbt) levels.script_ms += step;
    if (metric == Metric::cls) levels.cls += step;
    if (metric == Metric::bytes) levels.bytes += step;
    return levels;
  }

  // The design excepts a branch that may undo an improvement of its base that no second job has confirmed.
  [[nodiscard]] bool follows_unconfirmed_improvement(std::size_t base_index) const {
    for (std::size_t index = base_index; index > 0 && index + k_min_window_size > base_index; --index) {
      const TrueLevels& before = commit_count_[index - 1];
      const TrueLevels& after = commit_count_[index];
      if (after.lcp < before.lcp || after.script_ms < before.script_ms || after.cls < before.cls ||
          after.bytes < before.bytes)
        return true;
    }
    return false;
  }

  Status run_retry_loop(const TrueLevels& levels, std::size_t base_index) {
    HistoryEntry entry = series_.test_branch(measure(levels), base_index).entry;
    for (int attempt = 1; entry.status == Status::suspect; ++attempt) {
      REQUIRE(attempt < k_max_attempts);
      entry = series_.test_branch(measure(levels), base_index, &entry).entry;
    }
    return entry.status;
  }

 private:
  int draw_integer(int min, int max) { return std::uniform_int_distribution(min, max)(random_); }
  double draw_real(double min, double max) { return std::uniform_real_distribution(min, max)(random_); }
  bool draw_chance(double probability) { return draw_real(0, 1) < probability; }

  // Returns a factor around 1, with a long upper tail if the lab is skewed.
  double draw_noise(double stddev) {
    const double deviate =
        is_skewed_ ? std::exponential_distribution()(random_) - 1 : std::normal_distribution()(random_);
    return std::exp(stddev * deviate);
  }

  CleanRun draw_run(const TrueLevels& levels, double job_slowdown, double job_factor) {
    const double slowdown = job_slowdown * draw_noise(0.2 * machine_stddev_);
    CleanRun run;
    const WorkTimes base_work = {static_cast<float>(levels.script_ms), 40, 250, 50, 40, 20, 400};
    for (std::size_t group = 0; group < base_work.size(); ++group)
      run.work[group] = static_cast<float>(base_work[group] * slowdown * draw_noise(0.06));
    run.benchmark_index = static_cast<float>(2000 / std::pow(slowdown, 0.7) * draw_noise(0.05));
    const bool is_second_mode = draw_chance(second_mode_chance_);
    run.metrics[Metric::lcp] =
        (levels.lcp + 200 * (slowdown - 1) + (is_second_mode ? 600 : 0)) * job_factor * draw_noise(run_stddev_);
    run.metrics[Metric::tbt] =
        std::max(0.0, (run.work[std::to_underlying(Work::script)] - 100) * draw_noise(2 * run_stddev_));
    run.metrics[Metric::cls] = levels.cls + (is_second_mode ? 0.1 : 0);
    run.metrics[Metric::bytes] = levels.bytes + (is_second_mode ? 80'000 : 0);
    return run;
  }

  Measurement measure(const TrueLevels& levels, bool is_usual_machine = false) {
    const double job_slowdown = is_usual_machine ? 1 : draw_noise(machine_stddev_);
    const double job_factor = draw_noise(job_stddev_);
    Measurement measurement{.tools = levels.tools};
    for (int run = 0; run < run_count_; ++run) measurement.runs.push_back(draw_run(levels, job_slowdown, job_factor));
    return measurement;
  }

  // Returns three thresholds, or twice the true half-width of the band on the usual machine if that is more.
  double measure_margin(const TrueLevels& levels, Metric metric) {
    std::vector<double> values(200);
    for (double& value : values) value = summarize_metric(metric, measure(levels, true).runs)->p75;
    const double stddev = std::sqrt(stats::compute_sum_of_squares(values) / static_cast<double>(values.size()));
    return std::max(3 * compute_threshold(metric, stats::compute_median(values), series_.settings),
                    2 * series_.settings.k * stddev);
  }

  TrueLevels draw_next_levels() {
    if (commit_count_.empty()) return {};
    TrueLevels levels = commit_count_.back();
    if (draw_chance(0.02))
      levels = commit_count_[commit_count_.size() - std::min<std::size_t>(commit_count_.size(), 3)];  // A revert.
    levels.tools = commit_count_.back().tools;
    for (double* level : {&levels.lcp, &levels.script_ms, &levels.cls, &levels.bytes}) {
      // From 1% to 100%, in either direction.
      if (draw_chance(0.015)) *level *= std::pow(1 + std::pow(10, draw_real(-2, 0)), draw_chance(0.5) ? 1 : -1);
    }
    levels.script_ms = std::max(levels.script_ms, 200.0);
    if (draw_chance(0.01)) {  // An upgrade of the browser.
      ++levels.tools;
      levels.lcp *= draw_real(0.9, 1.3);
    }
    return levels;
  }

  void add_commit() {
    const TrueLevels& levels = commit_count_.emplace_back(draw_next_levels());
    if (commit_count_.size() > 1 && draw_chance(0.03)) {  // A gap: every run failed.
      series_.add_build({.failed_run_count = run_count_});
      return;
    }
    const SeriesEvaluation* evaluation = &series_.add_build(measure(levels));
    for (int attempt = 1; retries_on_base_ && evaluation->entry.is_suspect && attempt < k_max_attempts; ++attempt)
      evaluation = &series_.add_build(measure(levels), true);
    if (evaluation->entry.status > Status::broken || draw_chance(0.5)) return;
    for (const Check& check : evaluation->checks) {
      if (check.status <= Status::broken && check.value)
        series_.waivers.push_back({.kind = WaiverKind::level, .metric = check.metric, .value = *check.value});
    }
    series_.add_build(measure(levels), true);
    series_.waivers.clear();
  }

  std::mt19937 random_;
  int run_count_ = draw_integer(1, 10);
  bool is_skewed_ = draw_chance(0.5), retries_on_base_ = draw_chance(0.7);
  double run_stddev_ = draw_real(0.01, 0.08), job_stddev_ = draw_real(0, 0.02);
  double machine_stddev_ = draw_chance(0.3) ? 0.03 : draw_real(0.1, 0.4);
  double second_mode_chance_ = draw_chance(0.3) ? draw_real(0.05, 0.45) : 0;
  SimulatedSeries series_;
  std::vector<TrueLevels> commit_count_;
};

TEST_CASE("innocent builds seldom fail, and builds that are worse by over the margin seldom pass") {
  constexpr int k_branch_count = 4;
  double innocent_build_count = 0;
  int regressed_count = 0;
  std::map<Status, int> innocent_counts;
  std::map<Status, int> regressed_counts;
  for (unsigned seed = 0; seed < 50 * get_seed_count(12); ++seed) {
    SimulatedLab lab(seed);
    for (int branch = 0; branch < k_branch_count; ++branch) {
      const std::size_t base_index = lab.draw_base_index();
      ++innocent_counts[lab.run_retry_loop(lab.draw_innocent_levels(base_index), base_index)];
      // A build of several series fails if any one does.
      innocent_build_count += 1 / static_cast<double>(lab.count_series());
      if (lab.follows_unconfirmed_improvement(base_index)) continue;
      ++regressed_counts[lab.run_retry_loop(lab.draw_regressed_levels(base_index), base_index)];
      ++regressed_count;
    }
  }
  const int missed_count = regressed_count - regressed_counts[Status::fail] - regressed_counts[Status::broken];
  CAPTURE(innocent_build_count, innocent_counts[Status::broken], regressed_count, regressed_counts[Status::broken]);
  CHECK(innocent_counts[Status::fail] <= std::ceil(0.005 * innocent_build_count));
  CHECK(missed_count <= std::ceil(0.01 * regressed_count));
  // A gate that never decides would have both rates too.
  CHECK(innocent_counts[Status::broken] < 0.1 * innocent_build_count);
  CHECK(regressed_counts[Status::fail] > 0.75 * regressed_count);
}

}  // namespace
}  // namespace tidemark
