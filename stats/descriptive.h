#pragma once

#include <span>

namespace tidemark::stats {

// The standard deviation of a normal distribution divided by its median absolute deviation: 1 / Φ⁻¹(0.75).
constexpr double k_mad_to_stddev = 1.4826;

// Interpolates linearly between order statistics, as NumPy and PERCENTILE.INC do.
// Reorders `values`, which must not be empty.
double compute_percentile(std::span<double> values, double fraction);

inline double compute_median(std::span<double> values) { return compute_percentile(values, 0.5); }

// Returns the median absolute deviation from `center`, scaled to estimate a standard deviation. Overwrites `values`.
double compute_scaled_mad(std::span<double> values, double center);

// `values` must not be empty.
double compute_mean(std::span<const double> values);

// Returns the sum of squared deviations from the mean.
double compute_sum_of_squares(std::span<const double> values);

// Estimates the standard deviation of the noise in a sequence from the MAD of its successive differences, which level
// shifts and a linear trend hardly affect. `values` must have at least three elements.
double estimate_successive_stddev(std::span<const double> values);

}  // namespace tidemark::stats
