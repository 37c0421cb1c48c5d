#include "stats/shift_test.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/descriptive.h"
#include "stats/exceedance_test.h"
#include "stats/parameters.h"

namespace tidemark::stats {
namespace {

constexpr double k_quantile = 0.75;

double shrink_to_prior(double sum_of_squares, double degrees_of_freedom, double prior_variance) {
  return (sum_of_squares + k_prior_weight * prior_variance) / (degrees_of_freedom + k_prior_weight);
}

// The variance is measured and not assumed to be 1, because the scores of a bimodal response vary far more.
ScoreVariance estimate_score_variance(const Design& design, const NoiseModel& model, std::span<const double> scores) {
  const Job pool = design.get_pool();
  const double sum_of_squares = compute_sum_of_squares(design.get_candidate().select(scores)) +
                                (pool.size() == 0 ? 0 : compute_sum_of_squares(pool.select(scores)));
  const auto count = static_cast<double>(scores.size());
  const double total = std::max(shrink_to_prior(sum_of_squares, std::max(count - 2, 0.0), 1), 1.0);

  double within_sum = 0;
  for (const Job& job : design.jobs) within_sum += compute_sum_of_squares(job.select(scores));
  const auto job_count = static_cast<double>(design.jobs.size());
  const double within = shrink_to_prior(within_sum, count - job_count, (1 - k_prior_intraclass_correlation) * total);

  const auto pool_job_count = static_cast<double>(design.get_pool_jobs().size());
  const double difference_count = std::max(pool_job_count - 2, 0.0);
  const double job_variance = std::pow(model.job_stddev / model.usual_scale, 2);
  const double measured =
      difference_count == 0 ? 0 : job_variance - within * pool_job_count / static_cast<double>(pool.size());
  const double between = shrink_to_prior(difference_count * std::max(measured, 0.0), difference_count,
                                         k_prior_intraclass_correlation * total);
  return {.between = std::max(between, total - within),
          .within = within,
          .between_degrees_of_freedom = std::max(job_count - 2, 0.0) + k_prior_weight,
          .within_degrees_of_freedom = count - job_count + k_prior_weight};
}

// Returns the scale of the candidate's observations, averaged by their precision.
double compute_candidate_scale(const Design& design, const NoiseModel& model) {
  const auto scales = design.get_candidate().select(model.scales);
  const double precision = std::ranges::fold_left(scales, 0.0, [](double sum, double x) { return sum + 1 / (x * x); });
  return std::sqrt(static_cast<double>(scales.size()) / precision);
}

// Returns the variance, in squared scores, that the curve's error adds where the candidate is: the pool may have few
// observations there, and the reference's segment may have another slope than the pool.
double estimate_curve_variance(const Design& design, const NoiseModel& model, const Covariate& covariate) {
  const auto reference = design.get_reference().select(covariate.values);
  double neighbor_count = 0;
  for (const Job& job : design.get_candidate_jobs())
    neighbor_count += covariate.regression.count_neighbors(compute_mean(job.select(covariate.values)));
  neighbor_count /= static_cast<double>(design.candidate_job_count);
  const double sparsity = std::max(1 / (neighbor_count + 1) - 1 / static_cast<double>(reference.size()), 0.0);

  const double slope_precision = compute_sum_of_squares(reference) / std::pow(model.usual_scale, 2) +
                                 1 / (k_prior_slope_stddev * k_prior_slope_stddev);
  const double distance = compute_mean(design.get_candidate().select(covariate.values)) - compute_mean(reference);
  return sparsity + std::pow(distance / compute_candidate_scale(design, model), 2) / slope_precision;
}

// Some of the candidate's scores, multiplied by the sign of the shift.
struct Subsample {
  std::vector<double> scores;
  double job_count = 0;
};

template <class Predicate>
Subsample select_scores(const Design& design, std::span<const double> scores, double sign, const Predicate& is_kept) {
  Subsample subsample;
  for (const Job& job : design.get_candidate_jobs()) {
    const std::size_t old_size = subsample.scores.size();
    for (std::size_t index = job.begin; index < job.end; ++index) {
      if (is_kept(index)) subsample.scores.push_back(sign * scores[index]);
    }
    subsample.job_count += subsample.scores.size() > old_size ? 1 : 0;
  }
  return subsample;
}

// Returns the 75th percentile of the residuals in `range`, in units of their scales.
double compute_standardized_p75(const NoiseModel& model, Job range) {
  std::vector<double> standardized(range.size());
  std::ranges::transform(range.select(model.residuals), range.select(model.scales), standardized.begin(),
                         std::divides());
  return compute_percentile(standardized, k_quantile);
}

}  // namespace

ShiftTest run_shift_test(const Design& design, const NoiseModel& model, std::span<const double> scores,
                         const Covariate* covariate) {
  const auto candidate = design.get_candidate().select(scores);
  const auto reference = design.get_reference().select(scores);
  const ScoreVariance variance = estimate_score_variance(design, model, scores);
  const double curve_variance = covariate == nullptr ? 0 : estimate_curve_variance(design, model, *covariate);
  const auto compute_between_variance = [&](double job_count) {
    return variance.between * (1 / job_count + 1 / static_cast<double>(design.reference_job_count));
  };
  const auto compute_within_variance = [&](std::size_t count) {
    return variance.within * (1 / static_cast<double>(count) + 1 / static_cast<double>(reference.size()));
  };
  const double between = compute_between_variance(static_cast<double>(design.candidate_job_count));
  const double within = compute_within_variance(candidate.size());
  const double total = between + within + curve_variance;
  const double reference_mean = compute_mean(reference);
  ShiftTest test{.z_score = (compute_mean(candidate) - reference_mean) / std::sqrt(total),
                 .standard_error = std::sqrt(total) * compute_candidate_scale(design, model),
                 // Welch-Satterthwaite.
                 .degrees_of_freedom = total * total /
                                       (between * between / variance.between_degrees_of_freedom +
                                        within * within / variance.within_degrees_of_freedom),
                 .variance = variance};

  const double sign = std::copysign(1.0, test.z_score);
  std::vector<double> pool(std::from_range, design.get_pool().select(scores));
  for (double& score : pool) score *= sign;
  const auto compute_robust_z = [&](const Subsample& subsample, double exceedance_z) {
    if (subsample.scores.empty()) return 0.0;
    const double z_score = (compute_mean(subsample.scores) - sign * reference_mean) /
                           std::sqrt(compute_between_variance(subsample.job_count) +
                                     compute_within_variance(subsample.scores.size()) + curve_variance);
    return sign * std::clamp(z_score, 0.0, exceedance_z);
  };
  const Subsample whole = select_scores(design, scores, sign, [](std::size_t) { return true; });
  test.exceedance_z_score = sign * compute_exceedance_z(whole.scores, pool);
  test.robust_z_score = compute_robust_z(whole, std::abs(test.exceedance_z_score));
  test.in_range_z_score = test.robust_z_score;
  if (covariate == nullptr) return test;

  // A low covariate does not raise the response, so a rise there is real. Any other extrapolation can fake a shift.
  const auto is_in_range = [&](std::size_t index) {
    const double x = covariate->values[index];
    return sign * scores[index] < 0 ||
           (x <= covariate->regression.get_max_covariate() + k_covariate_resolution &&
            (sign > 0 || x >= covariate->regression.get_min_covariate() - k_covariate_resolution));
  };
  if (const auto subsample = select_scores(design, scores, sign, is_in_range);
      subsample.scores.size() < candidate.size())
    test.in_range_z_score = compute_robust_z(subsample, compute_exceedance_z(subsample.scores, pool));
  return test;
}

ShiftEstimate estimate_shift(const Design& design, const NoiseModel& model) {
  constexpr int k_iteration_count = 3;
  const auto residuals = design.get_candidate().select(model.residuals);
  std::vector<double> values(std::from_range, residuals);
  ShiftEstimate estimate{.location = compute_median(values)};
  for (int iteration = 0; iteration < k_iteration_count; ++iteration) {
    double weight_sum = 0;
    double weighted_sum = 0;
    for (std::size_t index = 0; index < residuals.size(); ++index) {
      const double weight = 1 / (k_residual_degrees_of_freedom * std::pow(model.scales[index], 2) +
                                 std::pow(residuals[index] - estimate.location, 2));
      weight_sum += weight;
      weighted_sum += weight * residuals[index];
    }
    estimate.location = weighted_sum / weight_sum;
  }
  const double reference_p75 = compute_standardized_p75(model, design.get_reference());
  std::ranges::transform(residuals, model.scales, values.begin(),
                         [&](double residual, double scale) { return residual - reference_p75 * scale; });
  estimate.p75 = compute_percentile(values, k_quantile);
  return estimate;
}

LimitTest run_limit_test(const Design& design, const NoiseModel& model, double limit) {
  const Job candidate = design.get_candidate();
  const Job pool = design.get_pool();
  // Under the null hypothesis the 75th percentile is at the limit, and the center is this many scales below it.
  const double center_distance = std::max(compute_standardized_p75(model, pool.size() == 0 ? candidate : pool), 0.0);
  double score_sum = 0;
  double above_count = 0;
  for (std::size_t index = 0; index < candidate.end; ++index) {
    const double excess = model.reference_level + model.residuals[index] - limit;
    score_sum += compute_deviance_residual(excess / model.scales[index] + center_distance);
    above_count += excess > 0 ? 1 : 0;
  }
  const ScoreVariance variance = estimate_score_variance(design, model, model.scores);
  const auto count = static_cast<double>(candidate.size());
  const double mean_variance =
      variance.between / static_cast<double>(design.candidate_job_count) + variance.within / count;
  return {.z_score = score_sum / count / std::sqrt(mean_variance),
          .binomial_z_score = compute_binomial_z(above_count, count, 1 - k_quantile)};
}

}  // namespace tidemark::stats
