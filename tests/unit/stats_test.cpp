// Known answers. Where a comment names no formula, the value is NumPy's or that of a printed table.

#include <cmath>
#include <random>
#include <vector>

#include "catch.h"
#include "stats/best_split.h"
#include "stats/boundaries.h"
#include "stats/descriptive.h"
#include "stats/exceedance_test.h"
#include "stats/shift_test.h"

namespace tidemark::stats {
namespace {

// `job_count` jobs of four observations each. The first is the candidate, and all others are its reference.
Design create_design(std::size_t job_count) {
  Design design{.candidate_job_count = 1, .reference_job_count = job_count - 1};
  for (std::size_t job = 0; job < job_count; ++job)
    design.jobs.push_back({.begin = 4 * job, .end = 4 * job + 4, .segment = job == 0 ? -1 : 0});
  return design;
}

TEST_CASE("percentiles interpolate between order statistics") {
  std::vector<double> values = {40, 10, 30, 20};
  CHECK(compute_percentile(values, 0.75) == 32.5);
  CHECK(compute_median(values) == 25);
  CHECK(compute_percentile(values, 0) == 10);
  CHECK(compute_percentile(values, 1) == 40);
}

TEST_CASE("the scaled MAD and the sum of squares have their textbook values") {
  std::vector<double> values = {1, 1, 2, 2, 4, 6, 9};
  CHECK(compute_sum_of_squares(values) == Approx(143 - 25.0 * 25 / 7));
  CHECK(compute_scaled_mad(values, 2) == Approx(1.4826));
}

TEST_CASE("successive differences measure the noise beside a step and a trend") {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 2);
  std::vector<double> values(4000);
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index] = (index > 2000 ? 100 : 0) + 0.05 * static_cast<double>(index) + noise(random);
  CHECK(estimate_successive_stddev(values) == Approx(2).margin(0.15));
}

TEST_CASE("boundaries are the quantiles of the normal and t distributions") {
  CHECK(compute_rejection_z(3, 1) == Approx(3));
  CHECK(compute_rejection_z(1.644854, 50) == Approx(3.090232).margin(1e-4));  // A tail of 5%, and of 0.1%.
  CHECK(compute_upper_bound_t(4) == Approx(3.747).margin(1e-3));
  CHECK(compute_upper_bound_t(30) == Approx(2.457).margin(1e-3));
}

TEST_CASE("the tests on counts are signed roots of the G statistic") {
  const std::vector<double> reference = {1, 2, 3, 4, 5};
  CHECK(compute_exceedance_z({6, 7, 8, 9, 10}, reference) == Approx(std::sqrt(20 * std::log(2))));
  CHECK(compute_exceedance_z({0, 0, 0}, reference) == 0);
  // Two modes separate five runs from five with a probability of at most 1 / 1024, and four from four with 1 / 256.
  CHECK(compute_exceedance_z({6, 7, 8, 9, 10}, reference) > compute_exceedance_boundary(3));
  CHECK(compute_exceedance_z({6, 7, 8, 9}, std::span(reference).first(4)) < compute_exceedance_boundary(3));
  CHECK(compute_binomial_z(4, 4, 0.25) == Approx(std::sqrt(8 * std::log(4))));
  CHECK(compute_binomial_z(0, 4, 0.25) == Approx(-std::sqrt(-8 * std::log(0.75))));
  CHECK(compute_binomial_z(1, 4, 0.25) == Approx(0).margin(1e-6));
}

TEST_CASE("the best split is at the step, and clipping limits an outlier") {
  const std::vector<double> values = {5, 5, 5, 5, 0, 0, 0, 0, 0, 0, 0, 0};
  const Split split = find_best_split(values, 0, 10, 2);
  CHECK(split.head_size == 4);
  CHECK(split.z_score == Approx(5 / (2 * std::sqrt(1.0 / 4 + 1.0 / 8))));
  const std::vector<double> with_outlier = {5, 5, 5, 5, 0, 0, 0, 0, 0, 0, 0, -900};
  CHECK(find_best_split(with_outlier, 0, 5, 2).head_size == 4);
}

TEST_CASE("the deviance residual is that of Student's t with four degrees of freedom") {
  CHECK(compute_deviance_residual(0) == 0);
  CHECK(invert_deviance_residual(compute_deviance_residual(-7)) == Approx(-7));
  CHECK(compute_deviance_residual(-2) == Approx(-std::sqrt(5 * std::log(2))));
}

TEST_CASE("a shift is recovered from beside a bend that no straight line could follow") {
  const double shift = GENERATE(0.0, 0.5);
  const double candidate_covariate = GENERATE(-0.8, 0.8);
  const Design design = create_design(26);
  std::mt19937 random(2);
  std::normal_distribution<double> noise(0, 0.03);
  std::vector<double> covariates;
  std::vector<double> responses;
  for (std::size_t index = 0; index < design.count_observations(); ++index) {
    const double x = index < 4 ? candidate_covariate : std::uniform_real_distribution<double>(-1.2, 1.2)(random);
    covariates.push_back(x);
    responses.push_back(std::max(x, 0.0) + (index < 4 ? shift : 0) + noise(random));
  }
  const Covariate covariate(covariates, design);
  const NoiseModel model = fit_noise_model(design, responses, &covariate, {.scale = 0.05, .slope = 0.5});
  CHECK(estimate_shift(design, model).location == Approx(shift).margin(0.07));
  CHECK((run_shift_test(design, model, model.scores, &covariate).in_range_z_score > 3) == (shift > 0));
}

TEST_CASE("without a shift, the z-score varies no more than a standard normal") {
  const Design design = create_design(13);
  std::mt19937 random(3);
  std::normal_distribution<double> noise;
  std::vector<double> z_scores;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<double> responses;
    for (const Job& job : design.jobs) {
      const double job_effect = 0.5 * noise(random);
      for (std::size_t index = 0; index < job.size(); ++index) responses.push_back(job_effect + noise(random));
    }
    const NoiseModel model = fit_noise_model(design, responses, nullptr, {.scale = 1});
    z_scores.push_back(run_shift_test(design, model, model.scores, nullptr).z_score);
  }
  CHECK(compute_mean(z_scores) == Approx(0).margin(0.1));
  CHECK(std::sqrt(compute_sum_of_squares(z_scores) / 1000) == Approx(0.85).margin(0.2));
}

}  // namespace
}  // namespace tidemark::stats
