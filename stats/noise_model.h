#pragma once

// The model of one response: level of the segment + curve(covariate) + job effect + heavy-tailed noise.

#include <optional>
#include <span>
#include <vector>

#include "stats/design.h"
#include "stats/local_regression.h"

namespace tidemark::stats {

// What is assumed about a response until there are enough observations.
struct Prior {
  double scale = 0;  // Of the residuals. It must be positive.
  double slope = 0;  // On the covariate.
};

// One value for each observation, centered so that 0 is the usual condition.
struct Covariate {
  Covariate(std::vector<double> centered_values, const Design& design)
      : values(std::move(centered_values)), regression(values, design.get_candidate().size()) {}
  Covariate(const Covariate&) = delete;
  Covariate& operator=(const Covariate&) = delete;

  std::vector<double> values;
  LocalRegression regression;
};

struct NoiseModel {
  // One of each for each observation. A candidate's residual is relative to the reference, and a pool observation's
  // to its own segment.
  std::vector<double> residuals, scales, scores;

  double reference_level = 0;  // The reference's median response where the covariate is 0.
  double usual_scale = 0;      // The scale there.
  double job_stddev = 0;       // Of the pool's job means, by their successive differences. 0 under three jobs.
};

// Returns the signed deviance residual of `standardized_residual` under Student's t. It grows as the square root of a
// logarithm, which limits the influence of an outlier.
double compute_deviance_residual(double standardized_residual);

// The inverse of compute_deviance_residual().
double invert_deviance_residual(double score);

// The curve is fitted to the pool alone; the candidate's scatter around its own median counts toward the scale.
// `covariate` may be null. With an empty pool, it must be, and the candidate serves as its own reference.
NoiseModel fit_noise_model(const Design& design, std::span<const double> responses, const Covariate* covariate,
                           Prior prior);

}  // namespace tidemark::stats
