#pragma once

// The constants of the estimator. docs/statistics.md gives the source of each.

#include <cstddef>

namespace tidemark::stats {

// Residuals are scored as Student's t with this many degrees of freedom.
constexpr double k_residual_degrees_of_freedom = 4;

// Each prior counts as this many observations.
constexpr double k_prior_weight = 4;

// A prior scale is at most this many times the residuals' own, but is never reduced by more than the second factor.
constexpr double k_max_prior_ratio = 2;
constexpr double k_max_prior_reduction = 3;

// The prior share of an observation's variance that its job has in common.
constexpr double k_prior_intraclass_correlation = 0.4;

// Covariate values that are closer than this are treated as alike.
constexpr double k_covariate_resolution = 0.15;

// The share of the observations in each local fit, and their minimum count.
constexpr double k_span = 1.0 / 3;
constexpr std::size_t k_min_span_count = 5;

// The weight of the prior slope in a local fit, as a sum of squared covariate deviations.
constexpr double k_slope_ridge = 0.3;

// The standard deviation of a slope around its prior.
constexpr double k_prior_slope_stddev = 0.05;

// The prior scale of the residuals grows by this much for each unit of a positive covariate.
constexpr double k_prior_scale_growth = 0.2;

}  // namespace tidemark::stats
