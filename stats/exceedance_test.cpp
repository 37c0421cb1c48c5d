#include "stats/exceedance_test.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace tidemark::stats {
namespace {

double compute_log_likelihood(double success_count, double trial_count, double probability) {
  const double failure_count = trial_count - success_count;
  return (success_count > 0 ? success_count * std::log(probability) : 0) +
         (failure_count > 0 ? failure_count * std::log1p(-probability) : 0);
}

double compute_max_log_likelihood(double success_count, double trial_count) {
  return compute_log_likelihood(success_count, trial_count, success_count / trial_count);
}

}  // namespace

double compute_exceedance_z(std::vector<double> candidate, std::span<const double> reference) {
  std::ranges::sort(candidate, std::greater());
  const auto candidate_count = static_cast<double>(candidate.size());
  const auto reference_count = static_cast<double>(reference.size());
  double max_log_ratio = 0;
  for (double rank = 0; const double cut : candidate) {
    ++rank;
    const auto above_count = static_cast<double>(std::ranges::count_if(reference, [&](double x) { return x >= cut; }));
    if (rank * reference_count <= above_count * candidate_count) continue;
    const double log_ratio = compute_max_log_likelihood(rank, candidate_count) +
                             compute_max_log_likelihood(above_count, reference_count) -
                             compute_max_log_likelihood(rank + above_count, candidate_count + reference_count);
    max_log_ratio = std::max(max_log_ratio, log_ratio);
  }
  return std::sqrt(2 * max_log_ratio);
}

double compute_exceedance_boundary(double z_score) {
  return std::sqrt(-2 * std::log(std::erfc(z_score / std::numbers::sqrt2) / 2));
}

double compute_binomial_z(double success_count, double trial_count, double probability) {
  const double log_ratio = compute_max_log_likelihood(success_count, trial_count) -
                           compute_log_likelihood(success_count, trial_count, probability);
  return std::copysign(std::sqrt(2 * std::max(log_ratio, 0.0)), success_count - probability * trial_count);
}

}  // namespace tidemark::stats
