#pragma once

// LOESS: locally weighted linear regression, fitted at evenly spaced knots and interpolated between them.

#include <array>
#include <cstddef>
#include <span>
#include <vector>

namespace tidemark::stats {

constexpr std::size_t k_knot_count = 9;

// A piecewise linear function that continues beyond its last knot with `end_slope`.
struct Curve {
  double min_x = 0, max_x = 0;
  std::array<double, k_knot_count> values{};
  double end_slope = 0;

  [[nodiscard]] double evaluate(double x) const;
};

// The kernel weights of one set of covariate values, which several responses can share.
class LocalRegression {
 public:
  // The first `excluded_count` of `covariates` take no part in fit_curve(). At least one must remain.
  LocalRegression(std::span<const double> covariates, std::size_t excluded_count);

  // The range of the covariates that are not excluded.
  [[nodiscard]] double get_min_covariate() const { return min_covariate_; }
  [[nodiscard]] double get_max_covariate() const { return knots_.back(); }

  // Returns a curve whose local slopes are never negative, and are shrunk toward `prior_slope`.
  [[nodiscard]] Curve fit_curve(std::span<const double> responses, double prior_slope) const;

  // Returns the local mean of `values`, excluded ones too. `prior_values` adds `prior_weight` observations at each
  // knot.
  [[nodiscard]] Curve fit_local_mean(std::span<const double> values, std::span<const double, k_knot_count> prior_values,
                                     double prior_weight) const;

  [[nodiscard]] const std::array<double, k_knot_count>& get_knots() const { return knots_; }

  // Returns the effective count of observations near `x`.
  [[nodiscard]] double count_neighbors(double x) const;

 private:
  [[nodiscard]] std::span<const double> get_weights(std::size_t knot) const {
    return std::span(weights_).subspan(knot * covariates_.size(), covariates_.size());
  }

  std::span<const double> covariates_;
  std::size_t excluded_count_;
  double min_covariate_ = 0;
  std::array<double, k_knot_count> knots_{};
  std::vector<double> weights_;
};

}  // namespace tidemark::stats
