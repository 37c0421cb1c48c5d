#include "evaluation/ancestry.h"

#include <algorithm>
#include <ranges>

namespace tidemark {

// Pending entries are skipped on the way to the reference. A base build scans for change points, and a branch build
// needs only a noise pool.
Lookback::Lookback(History history, const GateSettings& settings)
    : min_entry_count_(static_cast<std::size_t>(settings.window) + k_max_attempts),
      max_run_count_(history == History::branch ? k_pool_run_count : k_max_scan_run_count) {}

void Lookback::add_entry(const HistoryEntry& entry) {
  ++entry_count_;
  // So that a long run of broken or confounded builds does not hide the reference.
  if (!entry.is_broken) run_count_ += entry.runs.size();
}

bool Lookback::is_complete() const {
  return entry_count_ >= get_max_entry_count() || (entry_count_ >= min_entry_count_ && run_count_ >= max_run_count_);
}

std::size_t Lookback::get_max_entry_count() const { return std::max(min_entry_count_, k_max_scan_entry_count); }

std::size_t count_within_lookback(Ancestors ancestors, Lookback lookback) {
  std::size_t count = 0;
  for (; count < ancestors.size() && !lookback.is_complete(); ++count) lookback.add_entry(*ancestors[count]);
  return count;
}

std::vector<const HistoryEntry*> select_ancestors(std::span<const HistoryEntry> entries, Lookback lookback) {
  std::vector<const HistoryEntry*> ancestors;
  ancestors.reserve(std::min(entries.size(), lookback.get_max_entry_count()));
  std::optional<Time> base_time;
  for (const HistoryEntry& entry : entries | std::views::reverse) {
    if (lookback.is_complete()) break;
    lookback.add_entry(entry);
    if (base_time && entry.get_position_time() > *base_time) continue;
    ancestors.push_back(&entry);
    base_time = entry.base_time;
  }
  return ancestors;
}

}  // namespace tidemark
