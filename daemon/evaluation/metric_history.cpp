#include "evaluation/metric_history.h"

#include <algorithm>
#include <ranges>

#include "stats/descriptive.h"

namespace tidemark {

ReferenceBuildIds Selection::get_reference_build_ids() const {
  ReferenceBuildIds ids{};
  for (auto&& [id, sample] : std::views::zip(ids, get_reference())) id = sample.entry->build_id;
  return ids;
}

MetricHistory::MetricHistory(Ancestors ancestors, std::size_t metric_index, const MetricState& state)
    : frozen_window_(state.frozen_window) {
  if (state.build_count == 0) return;
  samples_.reserve(ancestors.size());
  // Many series are evaluated in turn, so their records are seldom in the cache.
  for (const HistoryEntry* entry : ancestors) __builtin_prefetch(&entry->metrics[metric_index]);
  BuildId segment_start = state.segment_start;
  int segment = 0;
  bool is_new_segment = false;
  bool is_in_window = true;
  for (const HistoryEntry* entry : ancestors) {
    const MetricRecord& record = entry->metrics[metric_index];
    if (record.state.build_count == 0) break;  // The loss of the metric was accepted here.
    if (std::exchange(is_new_segment, false)) segment_start = record.state.segment_start;
    const bool is_confounded = record.role == MetricRecord::Role::confounded;
    const bool may_be_pending = std::ssize(samples_) < state.pending_count;
    if (record.role == MetricRecord::Role::sample || (is_confounded && may_be_pending)) {
      samples_.push_back({.entry = entry,
                          .record = &record,
                          .segment = segment,
                          .run_count = static_cast<std::uint32_t>(std::min(entry->runs.size(), k_max_job_run_count))});
      // Like a retry, a commit is pooled with the last four.
      if (may_be_pending && (is_confounded || samples_.size() < k_max_attempts)) pending_count_ = samples_.size();
      if (segment == 0) segment_size_ = samples_.size();
      if (is_in_window) window_end_ = samples_.size();
    }
    is_in_window &= entry->first_build_id != state.window_start;
    if (entry->first_build_id != segment_start) continue;
    is_new_segment = true;
    ++segment;
  }
}

Selection MetricHistory::select(std::size_t head_size, int window) const& {
  Selection selection{.head = get_samples().first(head_size)};
  const std::size_t max_reference_count = std::max(static_cast<std::size_t>(window), head_size);
  const auto earlier = get_samples().subspan(std::max(head_size, pending_count_));
  std::size_t size = 0;
  for (std::size_t run_count = 0; const Sample& sample : earlier) {
    const bool is_reference = sample.segment == 0 && size < max_reference_count;
    if (!is_reference && run_count >= k_pool_run_count) break;
    ++size;
    selection.reference_count += is_reference ? 1 : 0;
    run_count += sample.run_count;
  }
  selection.pool = earlier.first(size);
  return selection;
}

std::vector<WindowSample> MetricHistory::select_window(Metric metric, int window, std::size_t skipped_count) const {
  if (!frozen_window_.empty()) return {std::from_range, frozen_window_};
  std::vector<WindowSample> samples;
  samples.reserve(std::min(samples_.size(), static_cast<std::size_t>(window)));
  int segment = 0;
  bool is_accepted = true;
  for (std::size_t index = std::max(pending_count_, skipped_count); index < window_end_ && std::ssize(samples) < window;
       ++index) {
    const Sample& sample = samples_[index];
    // The last entry of a segment knows whether its level was accepted in the end.
    if (std::exchange(segment, sample.segment) != sample.segment)
      is_accepted = sample.record->state.regressions.empty();
    if (is_accepted) samples.push_back({sample.entry->build_id, convert_to_cost(metric, sample.record->p75)});
  }
  std::ranges::reverse(samples);
  return samples;
}

double compute_level(std::span<const Sample> samples) {
  thread_local std::vector<double> levels;
  levels.clear();
  for (const Sample& sample : samples) levels.push_back(sample.record->get_level());
  return stats::compute_median(levels);
}

}  // namespace tidemark
