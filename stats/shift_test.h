#pragma once

// Tests whether the candidate of a Design is shifted from its reference.

#include <span>

#include "stats/noise_model.h"

namespace tidemark::stats {

// The variance of scores between jobs, and between the observations of one job.
struct ScoreVariance {
  double between = 0, within = 0;
  double between_degrees_of_freedom = 0, within_degrees_of_freedom = 0;
};

struct ShiftTest {
  // The candidate's mean score minus the reference's, in standard errors.
  double z_score = 0;
  // What is left of `z_score` if the exceedance test must agree. It lies between 0 and `z_score`.
  double robust_z_score = 0;
  // The same without the observations whose covariate is outside the pool's range and that support the shift.
  double in_range_z_score = 0;

  // The exceedance test alone, in the direction of `z_score`. It also sees a minority of outlying observations.
  double exceedance_z_score = 0;

  double standard_error = 0;  // Of a shift in the response.
  double degrees_of_freedom = 0;
  ScoreVariance variance;
};

// `scores` are those of `model`, or a weighted sum of the scores of several models with squared weights that add up to
// 1. `covariate` is the model's, and may be null.
ShiftTest run_shift_test(const Design& design, const NoiseModel& model, std::span<const double> scores,
                         const Covariate* covariate);

// The candidate minus the reference, in the unit of the response.
struct ShiftEstimate {
  double location = 0;  // The shift of most observations: a precision-weighted M-estimate.
  double p75 = 0;       // The shift of the 75th percentile.
};

ShiftEstimate estimate_shift(const Design& design, const NoiseModel& model);

// Whether the candidate's 75th percentile is above a limit: by its scores, and by the count of observations above it.
struct LimitTest {
  double z_score = 0;
  double binomial_z_score = 0;
};

// `limit` is a response where the covariate is 0.
LimitTest run_limit_test(const Design& design, const NoiseModel& model, double limit);

}  // namespace tidemark::stats
