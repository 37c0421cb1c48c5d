#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tidemark::stats {

// Observations that were made together, and share a random effect.
struct Job {
  std::size_t begin = 0, end = 0;  // Indexes of its observations.
  int segment = 0;                 // The jobs of one segment are adjacent, and share a true level.

  [[nodiscard]] std::size_t size() const { return end - begin; }
  [[nodiscard]] auto select(const auto& values) const { return std::span(values).subspan(begin, size()); }
};

// The layout of the observations of one comparison: the candidate's jobs, then the noise pool's jobs in chronological
// or reverse chronological order. The reference is the start of the pool, and lies in one segment.
struct Design {
  std::vector<Job> jobs;
  std::size_t candidate_job_count = 0, reference_job_count = 0;

  [[nodiscard]] std::size_t count_observations() const { return jobs.back().end; }
  [[nodiscard]] std::span<const Job> get_candidate_jobs() const { return std::span(jobs).first(candidate_job_count); }
  [[nodiscard]] std::span<const Job> get_pool_jobs() const { return std::span(jobs).subspan(candidate_job_count); }

  // Each of these spans several jobs.
  [[nodiscard]] Job get_candidate() const { return {0, jobs[candidate_job_count - 1].end}; }
  [[nodiscard]] Job get_pool() const { return {get_candidate().end, count_observations()}; }
  [[nodiscard]] Job get_reference() const {
    return {get_candidate().end, jobs[candidate_job_count + reference_job_count - 1].end};
  }
};

}  // namespace tidemark::stats
