#pragma once

namespace tidemark::stats {

// Returns the z-score whose upper normal tail is the tail beyond `family_z` divided by `test_count` (Bonferroni).
double compute_rejection_z(double family_z, double test_count);

// The level of one-sided confidence bounds, and its normal quantile.
constexpr double k_confidence_level = 0.99;
constexpr double k_confidence_z = 2.326;

// Returns the quantile of Student's t at k_confidence_level. `degrees_of_freedom` is rounded down.
double compute_upper_bound_t(double degrees_of_freedom);

}  // namespace tidemark::stats
