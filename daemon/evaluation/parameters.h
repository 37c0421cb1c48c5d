#pragma once

// The constants of the evaluation. docs/statistics.md gives the source of each.

#include <chrono>
#include <cstddef>

#include "util/time.h"

namespace tidemark {

// Attempts ------------------------------------------------------------------------------------------------------------

// This many attempts end the retry loop, and no more are pooled.
constexpr int k_max_attempts = 5;

// The count of independent tests that have the false-alarm rate of k_max_attempts tests of accumulating runs.
constexpr double k_effective_attempt_count = 3;

// A measurement within this time of the last one is a retry of it.
constexpr Duration k_retry_period = std::chrono::hours(3);

// History -------------------------------------------------------------------------------------------------------------

// A series is warming until it has this many base builds. This many builds also make a change a lasting one.
constexpr int k_min_window_size = 5;

// How far back the scan for a change point reads.
constexpr std::size_t k_max_scan_entry_count = 100;
constexpr std::size_t k_max_scan_run_count = 500;

// The size of the noise pool, and the most that one earlier job contributes to it.
constexpr std::size_t k_pool_run_count = 100;
constexpr std::size_t k_max_job_run_count = 25;

// The builds against which the views give a run's slowdown.
constexpr std::size_t k_max_usual_machine_entry_count = 30;

// In a scheduled history, a shift that ends within this many builds is noise.
constexpr int k_max_transient_build_count = 3;

// The least time in which a series retires, and the oldest base that a baseline snapshot evaluates.
constexpr Duration k_month = std::chrono::days(30);

// How long an accept on a branch holds, from the build that was accepted.
constexpr Duration k_branch_accept_lifetime = std::chrono::days(14);

// A history file is quiet if its values are within this share of the band's half-width of its median.
constexpr double k_quiet_share = 0.25;

// Drift ---------------------------------------------------------------------------------------------------------------

// The `drift` view lists a rise from this share of the level on, and from this z-score of its best split. A series
// counts as varying by at least the last share.
constexpr double k_min_drift = 0.05;
constexpr double k_drift_z = 3.5;
constexpr double k_min_drift_stddev = 0.01;

// The test ------------------------------------------------------------------------------------------------------------

// Costs are stored as floats, so an effect that exceeds the threshold by this share of the level does not count.
constexpr double k_cost_resolution = 1e-6;

// The margin is at least this many thresholds, and this many half-widths of the band.
constexpr double k_margin_threshold_count = 3;
constexpr double k_margin_half_width_count = 2;

// The weight of a work group's score beside a metric's own.
constexpr double k_auxiliary_weight = 0.9;

// The z-score from which a test that does not decide by itself agrees on the direction of a shift.
constexpr double k_agreement_z = 1;

// The z-score from which an estimate over the threshold asks for another attempt.
constexpr double k_futility_z = 3;

// The same for the exceedance test alone, where a minority of runs puts the P75 over the margin.
constexpr double k_minority_z = 2.6;

// Unsettled base builds confound a branch if they have more than this share of its effect.
constexpr double k_unsettled_share = 0.75;

// More work than benchmarkIndex explains asks for another attempt from this z-score on, which rises with each attempt.
// At the last one it prevents a pass from this share of the rejection boundary on.
constexpr double k_work_futility_z = 1.8;
constexpr double k_work_futility_rise = 0.3;
constexpr double k_work_inconclusive_share = 0.84;

// The covariate -------------------------------------------------------------------------------------------------------

// A busy machine slows a page load by this power of the factor by which it slows Lighthouse's benchmark.
constexpr double k_benchmark_exponent = 1.5;

// A work group is left out of a job's covariate if its logarithm fell or rose by this much more than the others'.
constexpr double k_max_group_fall = 0.7;
constexpr double k_max_group_rise = 0.3;

// Only a part of a paint time is CPU work, and that part grows as the machine slows. So its covariate is
// (exp(c x) - 1) / c of the logarithm x of the slowdown, with this c.
constexpr double k_convexity = 0.75;

// The weight of a job's mean in the covariate of each of its runs.
constexpr double k_job_mean_weight = 0.5;

// Priors --------------------------------------------------------------------------------------------------------------

// The scale of the logarithm's residuals, and its slope on the covariate: of TBT and INP, of LCP and FCP, of the other
// timings, and of the time of a work group.
constexpr double k_blocking_prior_scale = 0.25;
constexpr double k_blocking_prior_slope = 1.2;
constexpr double k_paint_prior_scale = 0.04;
constexpr double k_paint_prior_slope = 0.05;
constexpr double k_timing_prior_scale = 0.08;
constexpr double k_timing_prior_slope = 0.3;
constexpr double k_work_prior_scale = 0.15;

}  // namespace tidemark
