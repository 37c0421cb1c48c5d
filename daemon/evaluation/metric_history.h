#pragma once

// Selects the reference and the noise pool of one metric from a base commit's ancestors.

#include <span>
#include <vector>

#include "evaluation/history_entry.h"

namespace tidemark {

struct Sample {
  const HistoryEntry* entry = nullptr;
  const MetricRecord* record = nullptr;
  int segment = 0;              // 0 for the latest.
  std::uint32_t run_count = 0;  // What it adds to a noise pool.

  [[nodiscard]] bool is_confounded() const { return record->role == MetricRecord::Role::confounded; }
};

// The earlier builds of one test, newest first.
struct Selection {
  std::span<const Sample> head;  // They are tested together with the candidate.
  std::span<const Sample> pool;
  std::size_t reference_count = 0;  // The start of `pool`.

  [[nodiscard]] std::span<const Sample> get_reference() const { return pool.first(reference_count); }
  [[nodiscard]] ReferenceBuildIds get_reference_build_ids() const;
};

class MetricHistory {
 public:
  // `state` gives the latest segment and the pending entries. It is usually that of the first of `ancestors`.
  MetricHistory(Ancestors ancestors, std::size_t metric_index, const MetricState& state);

  // Newest first. The only confounded ones among them are pending.
  [[nodiscard]] std::span<const Sample> get_samples() const { return samples_; }
  [[nodiscard]] std::span<const Sample> get_segment() const { return get_samples().first(segment_size_); }

  // Those since the accepted level last changed by over the threshold.
  [[nodiscard]] std::span<const Sample> get_accepted_samples() const { return get_samples().first(window_end_); }

  // The latest samples that may be the start of a shift. They are no part of the reference or the pool.
  [[nodiscard]] std::span<const Sample> get_pending() const { return get_samples().first(pending_count_); }

  // Takes the first `head_size` samples for the head, and at least `window` samples before them for the reference, as
  // far as the segment has any.
  [[nodiscard]] Selection select(std::size_t head_size, int window) const&;
  Selection select(std::size_t head_size, int window) && = delete;  // The result refers to the samples.

  // Returns the P75 values of the last `window` builds at the accepted level, oldest first. It leaves out the
  // first `skipped_count` samples.
  [[nodiscard]] std::vector<WindowSample> select_window(Metric metric, int window, std::size_t skipped_count = 0) const;

 private:
  std::vector<WindowSample> frozen_window_;
  std::vector<Sample> samples_;
  std::size_t segment_size_ = 0, pending_count_ = 0, window_end_ = 0;
};

// Returns the median of the samples' costs on the usual machine. `samples` must not be empty.
double compute_level(std::span<const Sample> samples);

}  // namespace tidemark
