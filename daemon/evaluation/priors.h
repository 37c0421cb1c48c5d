#pragma once

// What the test assumes about the logarithm of a metric until a series has enough runs of its own.

#include "evaluation/parameters.h"
#include "model/metric.h"
#include "settings/settings.h"
#include "stats/noise_model.h"

namespace tidemark {

// Whether the main thread's work makes up all of the metric.
constexpr bool is_blocking_time(Metric metric) { return metric == Metric::tbt || metric == Metric::inp; }

// Added to a cost before its logarithm is taken, so that ratios near 0 stay finite.
inline double compute_log_offset(Metric metric) { return 2 * get_default_settings(metric).floor; }

inline stats::Prior get_work_prior() { return {.scale = k_work_prior_scale, .slope = 1}; }

inline stats::Prior get_metric_prior(Metric metric) {
  if (is_blocking_time(metric)) return {.scale = k_blocking_prior_scale, .slope = k_blocking_prior_slope};
  if (metric == Metric::lcp || metric == Metric::fcp)
    return {.scale = k_paint_prior_scale, .slope = k_paint_prior_slope};
  if (is_cpu_sensitive(metric)) return {.scale = k_timing_prior_scale, .slope = k_timing_prior_slope};
  // The others are constant in the recording, so their scale is a tenth of the default threshold.
  return {.scale = is_size(metric) ? 0.005 : 0.01};
}

}  // namespace tidemark
