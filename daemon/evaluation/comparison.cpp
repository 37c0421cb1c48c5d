#include "evaluation/comparison.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "evaluation/priors.h"
#include "stats/boundaries.h"
#include "stats/descriptive.h"

namespace tidemark {
namespace {

constexpr int k_candidate_segment = -2;
constexpr int k_control_segment = -1;
constexpr std::size_t k_unlimited = std::numeric_limits<std::size_t>::max();

}  // namespace

Comparison::Comparison(const Candidate& candidate, const Selection& selection, const TestOptions& options)
    : metric_(candidate.metric), metric_index_(candidate.metric_index), log_offset_(compute_log_offset(metric_)) {
  const HistoryEntry& entry = candidate.entry;
  responses_.reserve(entry.runs.size() + 2 * k_pool_run_count);
  times_.reserve(responses_.capacity());
  design_.jobs.reserve(selection.head.size() + selection.pool.size() + 2UZ * k_max_attempts);
  reference_level_ = selection.reference_count == 0 ? candidate.get_p75() : compute_level(selection.get_reference());

  add_jobs(entry.runs, k_candidate_segment, k_unlimited, options.waived_cost);
  own_run_count_ = responses_.size();
  for (const Sample& sample : selection.head) {
    if (responses_.size() >= k_pool_run_count) break;
    add_jobs(sample.entry->runs, k_candidate_segment, k_max_job_run_count, options.waived_cost);
  }
  design_.candidate_job_count = design_.jobs.size();

  const auto end_reference = [&] { design_.reference_job_count = design_.get_pool_jobs().size(); };
  if (options.uses_controls) {
    add_jobs(entry.control_runs, k_control_segment, k_unlimited, 0);
    end_reference();
  }
  for (std::size_t count = 0; const Sample& sample : selection.pool) {
    add_jobs(sample.entry->runs, sample.segment, k_max_job_run_count, 0);
    if (++count == selection.reference_count && !options.uses_controls) end_reference();
  }
  if (!is_cpu_sensitive(metric_) || !has_reference()) return;
  usual_machine_.add_runs(design_.get_pool().select(times_));
  source_ = usual_machine_.select_source(design_.get_candidate().select(times_));
}

void Comparison::add_jobs(const RunSet& runs, int segment, std::size_t max_job_size, double waived_cost) {
  const double waived_ratio = 1 + waived_cost / (reference_level_ + log_offset_);
  std::size_t first_run = 0;
  for (const std::size_t size : runs.attempt_sizes) {
    const std::size_t begin = responses_.size();
    for (std::size_t run = first_run; run < first_run + std::min(size, max_job_size); ++run) {
      const double cost = runs.get_cost(run, metric_index_);
      if (std::isnan(cost)) continue;
      double padded = std::max(cost, 0.0) + log_offset_;
      // A step in CPU work grows on a slow machine, and one in the network does not. A waiver covers either.
      if (waived_cost > 0) padded = std::min(padded / waived_ratio, std::max(padded - waived_cost, log_offset_));
      responses_.push_back(std::log(padded));
      times_.push_back(runs.times[run]);
    }
    if (responses_.size() > begin)
      design_.jobs.push_back({.begin = begin, .end = responses_.size(), .segment = segment});
    first_run += size;
  }
}

bool Comparison::has_benchmark() const { return std::ranges::all_of(times_, &RunTimes::has_benchmark); }

void Comparison::fit_model(std::optional<SlowdownSource> source) {
  covariate_.reset();
  if (source) {
    std::vector<double> slowdowns;
    slowdowns.reserve(times_.size());
    for (const stats::Job& job : design_.jobs) {
      const stats::Job group = job.segment == k_candidate_segment ? design_.get_candidate() : job;
      usual_machine_.append_log_slowdowns(*source, job.select(times_), group.select(times_), slowdowns);
    }
    slowdown_factor_ = std::exp(stats::compute_mean(design_.get_candidate().select(slowdowns)));
    if (!is_blocking_time(metric_)) {
      for (double& slowdown : slowdowns) slowdown = std::expm1(k_convexity * slowdown) / k_convexity;
    }
    covariate_.emplace(std::move(slowdowns), design_);
  }
  model_ = stats::fit_noise_model(design_, responses_, covariate_ ? &*covariate_ : nullptr, get_metric_prior(metric_));
}

AdjustedEstimate Comparison::estimate_effect(std::optional<SlowdownSource> source) {
  fit_model(source);
  const auto test = stats::run_shift_test(design_, model_, model_.scores, covariate_ ? &*covariate_ : nullptr);
  const auto shift = stats::estimate_shift(design_, model_);
  const double level = std::exp(model_.reference_level);
  const double usual_job_size =
      static_cast<double>(design_.get_pool().size()) / static_cast<double>(design_.get_pool_jobs().size());
  const double log_effect =
      test.z_score > 0 ? std::max(shift.location, shift.p75) : std::min(shift.location, shift.p75);
  const double log_bound = shift.location + stats::compute_upper_bound_t(test.degrees_of_freedom) * test.standard_error;
  AdjustedEstimate estimate{.effect = level * std::expm1(log_effect),
                            .upper_bound = level * std::expm1(log_bound),
                            .standard_error = level * test.standard_error,
                            .build_stddev = level * model_.usual_scale *
                                            std::sqrt(test.variance.between + test.variance.within / usual_job_size),
                            .run_stddev = level * model_.usual_scale * std::sqrt(test.variance.within),
                            .level = level,
                            .scale = model_.usual_scale,
                            .test = test};
  if (!covariate_) return estimate;

  const auto compute_p75_cost = [&](const auto& get_response) {
    std::vector<double> costs(own_run_count_);
    for (std::size_t index = 0; index < costs.size(); ++index)
      costs[index] = std::exp(get_response(index)) - log_offset_;
    return stats::compute_percentile(costs, 0.75);
  };
  const double measured = compute_p75_cost([&](std::size_t index) { return responses_[index]; });
  const double adjusted =
      compute_p75_cost([&](std::size_t index) { return model_.reference_level + model_.residuals[index]; });
  // A cost that is 0 but for rounding has no ratio.
  if (measured > log_offset_ * 1e-6) estimate.machine_factor = std::max(adjusted, 0.0) / measured;
  estimate.slowdown_factor = slowdown_factor_;
  return estimate;
}

stats::ShiftTest Comparison::test_with_auxiliary(std::span<const double> responses) {
  auto scores = stats::fit_noise_model(design_, responses, &*covariate_, get_work_prior()).scores;
  const double own_weight = std::sqrt(1 - k_auxiliary_weight * k_auxiliary_weight);
  std::ranges::transform(scores, model_.scores, scores.begin(), [&](double auxiliary, double own) {
    return k_auxiliary_weight * auxiliary + own_weight * own;
  });
  return stats::run_shift_test(design_, model_, scores, &*covariate_);
}

stats::LimitTest Comparison::test_limit(double limit_cost) {
  fit_model(source_);
  return stats::run_limit_test(design_, model_, std::log(std::max(limit_cost, 0.0) + log_offset_));
}

}  // namespace tidemark
