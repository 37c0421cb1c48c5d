#include "stats/local_regression.h"

#include <algorithm>
#include <limits>

#include "stats/parameters.h"

namespace tidemark::stats {
namespace {

// A rational approximation of the Gaussian kernel, without a call to exp().
double compute_kernel_weight(double distance, double bandwidth) {
  const double scale = 3 * bandwidth * bandwidth;
  const double root = scale / (scale + distance * distance);
  return (root * root) * (root * root);
}

// Returns the distance from `x` that includes the span's share of `sorted_covariates`.
double compute_bandwidth(std::span<const double> sorted_covariates, double x) {
  const auto span_count = static_cast<std::size_t>(k_span * static_cast<double>(sorted_covariates.size())) + 1;
  const std::size_t count = std::min(std::max(k_min_span_count, span_count), sorted_covariates.size());
  double bandwidth = std::numeric_limits<double>::max();
  for (std::size_t first = 0; first + count <= sorted_covariates.size(); ++first) {
    bandwidth = std::min(bandwidth, std::max(x - sorted_covariates[first], sorted_covariates[first + count - 1] - x));
  }
  return std::max(bandwidth, k_covariate_resolution / 2);
}

}  // namespace

double Curve::evaluate(double x) const {
  if (x >= max_x) return values.back() + end_slope * (x - max_x);
  if (x <= min_x) return values.front();
  const double position = (x - min_x) / (max_x - min_x) * (k_knot_count - 1);
  const auto knot = std::min(static_cast<std::size_t>(position), k_knot_count - 2);
  return values[knot] + (position - static_cast<double>(knot)) * (values[knot + 1] - values[knot]);
}

LocalRegression::LocalRegression(std::span<const double> covariates, std::size_t excluded_count)
    : covariates_(covariates), excluded_count_(excluded_count), weights_(k_knot_count * covariates.size()) {
  std::vector<double> sorted(std::from_range, covariates.subspan(excluded_count));
  std::ranges::sort(sorted);
  min_covariate_ = sorted.front();
  const double first_knot = std::ranges::min(covariates);
  auto weight = weights_.begin();
  for (std::size_t knot = 0; knot < k_knot_count; ++knot) {
    knots_[knot] = first_knot + (sorted.back() - first_knot) * static_cast<double>(knot) / (k_knot_count - 1);
    const double bandwidth = compute_bandwidth(sorted, knots_[knot]);
    for (const double x : covariates) *weight++ = compute_kernel_weight(x - knots_[knot], bandwidth);
  }
}

Curve LocalRegression::fit_curve(std::span<const double> responses, double prior_slope) const {
  Curve curve{.min_x = knots_.front(), .max_x = knots_.back()};
  for (std::size_t knot = 0; knot < k_knot_count; ++knot) {
    const auto weights = get_weights(knot);
    double sum = 0;
    double sum_x = 0;
    double sum_y = 0;
    double sum_xx = 0;
    double sum_xy = 0;
    for (std::size_t index = excluded_count_; index < covariates_.size(); ++index) {
      const double x = covariates_[index] - knots_[knot];
      const double weighted_x = weights[index] * x;
      sum += weights[index];
      sum_x += weighted_x;
      sum_y += weights[index] * responses[index];
      sum_xx += weighted_x * x;
      sum_xy += weighted_x * responses[index];
    }
    const double slope =
        (sum_xy - sum_x * sum_y / sum + k_slope_ridge * prior_slope) / (sum_xx - sum_x * sum_x / sum + k_slope_ridge);
    curve.end_slope = std::max(slope, 0.0);
    curve.values[knot] = (sum_y - curve.end_slope * sum_x) / sum;
  }
  return curve;
}

Curve LocalRegression::fit_local_mean(std::span<const double> values,
                                      std::span<const double, k_knot_count> prior_values, double prior_weight) const {
  Curve curve{.min_x = knots_.front(), .max_x = knots_.back()};
  for (std::size_t knot = 0; knot < k_knot_count; ++knot) {
    const auto weights = get_weights(knot);
    double sum = prior_weight;
    double sum_y = prior_weight * prior_values[knot];
    for (std::size_t index = 0; index < values.size(); ++index) {
      sum += weights[index];
      sum_y += weights[index] * values[index];
    }
    curve.values[knot] = sum_y / sum;
  }
  return curve;
}

double LocalRegression::count_neighbors(double x) const {
  return std::ranges::fold_left(covariates_.subspan(excluded_count_), 0.0, [&](double sum, double covariate) {
    return sum + compute_kernel_weight(covariate - x, k_covariate_resolution);
  });
}

}  // namespace tidemark::stats
