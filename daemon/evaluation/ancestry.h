#pragma once

// Which entries of a history an evaluation reads.

#include <optional>
#include <span>
#include <vector>

#include "evaluation/history_entry.h"
#include "settings/settings.h"

namespace tidemark {

// Counts entries from the newest backward until it has all that an evaluation can read. Older entries have no effect.
class Lookback {
 public:
  Lookback(History history, const GateSettings& settings);

  void add_entry(const HistoryEntry& entry);
  [[nodiscard]] bool is_complete() const;

  // The most entries that it can take.
  [[nodiscard]] std::size_t get_max_entry_count() const;

 private:
  std::size_t min_entry_count_, max_run_count_;
  std::size_t entry_count_ = 0, run_count_ = 0;
};

// Returns how many of `ancestors`, which are newest first, are within `lookback`.
std::size_t count_within_lookback(Ancestors ancestors, Lookback lookback);

// Returns the last of `entries`, which are in the order of position, and those of its ancestors that are within
// `lookback`. An entry that names no base descends from the entry before it.
std::vector<const HistoryEntry*> select_ancestors(std::span<const HistoryEntry> entries, Lookback lookback);

}  // namespace tidemark
