#pragma once

// Likelihood-ratio tests on counts. They assume nothing about the shape of a distribution, so they bound the error of a
// parametric test on a metric whose second mode the sample happens to lack.

#include <span>
#include <vector>

namespace tidemark::stats {

// For each cut, compares the shares of `candidate` and `reference` that are at or above it. Returns the largest signed
// root of the likelihood-ratio statistic, or 0 if the candidate's share is never the larger one.
double compute_exceedance_z(std::vector<double> candidate, std::span<const double> reference);

// Returns the result of compute_exceedance_z() whose likelihood ratio is the normal tail beyond `z_score`. For samples
// that do not overlap, that ratio is the highest probability with which two modes give them.
double compute_exceedance_boundary(double z_score);

// Returns the signed root of the likelihood-ratio statistic of `success_count` in `trial_count` against `probability`.
double compute_binomial_z(double success_count, double trial_count, double probability);

}  // namespace tidemark::stats
