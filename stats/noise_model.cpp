#include "stats/noise_model.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "stats/descriptive.h"
#include "stats/parameters.h"

namespace tidemark::stats {
namespace {

constexpr double k_nu = k_residual_degrees_of_freedom;

double compute_median_copy(std::span<const double> values) {
  thread_local std::vector<double> copy;
  copy.assign_range(values);
  return compute_median(copy);
}

// Returns each segment of the pool as one range of observations.
std::vector<Job> list_segments(const Design& design) {
  std::vector<Job> segments;
  for (const Job& job : design.get_pool_jobs()) {
    if (segments.empty() || segments.back().segment != job.segment) segments.push_back(job);
    segments.back().end = job.end;
  }
  return segments;
}

void subtract_constant(std::span<double> values, Job range, double amount) {
  for (double& value : values.subspan(range.begin, range.size())) value -= amount;
}

// Returns `responses` minus the curve, and the curve's value at 0. The segments' levels and the curve are fitted in
// turn (backfitting), starting from the prior slope.
std::pair<std::vector<double>, double> remove_curve(std::span<const double> responses, const Covariate& covariate,
                                                    std::span<const Job> segments, double prior_slope) {
  std::vector<double> detrended(responses.size());
  std::ranges::transform(responses, covariate.values, detrended.begin(),
                         [&](double y, double x) { return y - prior_slope * x; });
  Curve curve;
  for (int iteration = 0; iteration < (segments.size() > 1 ? 2 : 1); ++iteration) {
    std::vector<double> leveled(std::from_range, responses);
    if (segments.size() > 1) {
      for (const Job& segment : segments)
        subtract_constant(leveled, segment, compute_median_copy(segment.select(detrended)));
    }
    curve = covariate.regression.fit_curve(leveled, prior_slope);
    std::ranges::transform(responses, covariate.values, detrended.begin(),
                           [&](double y, double x) { return y - curve.evaluate(x); });
  }
  return {std::move(detrended), curve.evaluate(0)};
}

double estimate_job_stddev(const Design& design, std::span<const double> detrended) {
  if (design.get_pool_jobs().size() < 3) return 0;
  std::vector<double> means;
  means.reserve(design.jobs.size());
  for (const Job& job : design.get_pool_jobs()) means.push_back(compute_mean(job.select(detrended)));
  return estimate_successive_stddev(means);
}

// Returns the maximum a posteriori squared scale of Student's t, by expectation maximization. Replaces each of
// `residuals` by its contribution to that estimate.
double estimate_squared_scale(std::span<double> residuals, double parameter_count, double prior_scale) {
  constexpr int k_iteration_count = 6;
  const auto count = static_cast<double>(residuals.size());
  const double degrees_of_freedom = std::max(count - parameter_count, 0.5);
  for (double& residual : residuals) residual *= residual * count / degrees_of_freedom;
  // Labs differ by an order of magnitude, so a prior that the residuals contradict gives way.
  if (degrees_of_freedom >= k_prior_weight) {
    const double sample_scale = std::sqrt(compute_mean(residuals));
    prior_scale = std::clamp(k_max_prior_ratio * sample_scale, prior_scale / k_max_prior_reduction, prior_scale);
  }
  double squared_scale = prior_scale * prior_scale;
  const auto compute_weighted_square = [&](double square) {
    return (k_nu + 1) * square / (k_nu + square / squared_scale);
  };
  for (int iteration = 0; iteration < k_iteration_count; ++iteration) {
    double sum = 0;
    for (const double square : residuals) sum += compute_weighted_square(square);
    squared_scale = (k_prior_weight * prior_scale * prior_scale + sum * degrees_of_freedom / count) /
                    (k_prior_weight + degrees_of_freedom);
  }
  std::ranges::transform(residuals, residuals.begin(), compute_weighted_square);
  return squared_scale;
}

// The few observations near a knot often look steadier than they are, so the local estimate has half of the weight.
Curve fit_scale_curve(const LocalRegression& regression, std::span<const double> contributions, double squared_scale) {
  std::array<double, k_knot_count> priors{};
  std::ranges::transform(regression.get_knots(), priors.begin(), [&](double x) {
    return squared_scale + std::pow(k_prior_scale_growth * std::max(x, 0.0), 2);
  });
  Curve curve = regression.fit_local_mean(contributions, priors, k_prior_weight);
  for (double& value : curve.values) value = std::sqrt((value + squared_scale) / 2);
  return curve;
}

}  // namespace

double compute_deviance_residual(double standardized_residual) {
  const auto ratio = static_cast<float>(standardized_residual * standardized_residual / k_nu);
  return std::copysign(std::sqrt((k_nu + 1) * std::log(1 + std::min(ratio, 1e30F))), standardized_residual);
}

double invert_deviance_residual(double score) {
  return std::copysign(std::sqrt(k_nu * std::expm1(score * score / (k_nu + 1))), score);
}

NoiseModel fit_noise_model(const Design& design, std::span<const double> responses, const Covariate* covariate,
                           Prior prior) {
  const auto segments = list_segments(design);
  const Job candidate = design.get_candidate();
  NoiseModel model;
  if (covariate == nullptr) {
    model.residuals.assign_range(responses);
  } else {
    std::tie(model.residuals, model.reference_level) = remove_curve(responses, *covariate, segments, prior.slope);
  }
  model.job_stddev = estimate_job_stddev(design, model.residuals);

  const double center =
      compute_median_copy((segments.empty() ? candidate : design.get_reference()).select(model.residuals));
  model.reference_level += center;
  subtract_constant(model.residuals, {0, segments.empty() ? candidate.end : segments.front().end}, center);
  for (const Job& segment : segments | std::views::drop(1))
    subtract_constant(model.residuals, segment, compute_median_copy(segment.select(model.residuals)));

  std::vector<double> contributions = model.residuals;
  subtract_constant(contributions, candidate, compute_median_copy(candidate.select(model.residuals)));
  // A local linear fit uses about 1 / span parameters, and about one more than a constant for every two spans of
  // points.
  const double curve_parameter_count =
      covariate == nullptr ? 0 : std::min(1 / k_span - 1, static_cast<double>(design.get_pool().size()) * k_span / 2);
  const double parameter_count = static_cast<double>(segments.size() + 1) + curve_parameter_count;
  // Job effects that were taken for change points are missing from the residuals, but not from `job_stddev`.
  const double squared_scale = std::max(estimate_squared_scale(contributions, parameter_count, prior.scale),
                                        model.job_stddev * model.job_stddev);

  model.usual_scale = std::sqrt(squared_scale);
  model.scales.assign(responses.size(), model.usual_scale);
  if (covariate != nullptr) {
    const Curve curve = fit_scale_curve(covariate->regression, contributions, squared_scale);
    model.usual_scale = curve.evaluate(0);
    std::ranges::transform(covariate->values, model.scales.begin(), [&](double x) { return curve.evaluate(x); });
  }
  model.scores.resize(responses.size());
  std::ranges::transform(model.residuals, model.scales, model.scores.begin(),
                         [](double residual, double scale) { return compute_deviance_residual(residual / scale); });
  return model;
}

}  // namespace tidemark::stats
