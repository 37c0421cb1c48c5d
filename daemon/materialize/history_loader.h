#pragma once

// Gives the evaluation of a project's builds what is stored before each of them.

#include <map>
#include <unordered_map>
#include <vector>

#include "evaluation/ancestry.h"
#include "evaluation/build_input.h"
#include "storage/history_entries.h"

namespace tidemark {

// Returns the entries before `position`, oldest first: `extra_count` of them, and then those that `lookback` takes.
std::vector<HistoryEntry> load_lookback(const storage::EntrySource& source, storage::SeriesHistoryId id,
                                        const SortKey& position, Lookback lookback, std::size_t extra_count = 0);

class HistoryLoader final : public HistorySource {
 public:
  // Entries are read from `result_db`, and all else from `db`. Only `replay` keeps them apart.
  HistoryLoader(storage::Database& db, storage::Database& result_db, const GateSettings& settings, std::string project);

  // Sets the build under evaluation. Base builds must come in order, until clear_cache().
  void set_build(const Build& build);

  // For each series of a base build, one of these two must follow its evaluation.
  void append_entry(SeriesId series, HistoryEntry entry);
  void skip_series(SeriesId series);

  void clear_cache();

  const ConfiguredSeries& get_series(SeriesId id) override;
  std::optional<Time> find_commit_time(const std::string& sha) override;
  std::vector<AcceptFileArrival> find_arrivals(const std::string& name, std::int64_t content_hash) override;
  std::span<const AcceptFileArrival> list_arrivals_after(ArrivalKey key) override;
  const HistoryEntry* find_previous_entry(SeriesId series) override;
  std::span<const HistoryEntry> load_entries(History history, SeriesId series, std::optional<Time> base_time,
                                             bool skips_previous) override;
  std::span<const HistoryEntry> load_successors(SeriesId series, Time base_time) override;
  const HistoryEntry* load_attempt(BuildId build_id, SeriesId series) override;

 private:
  std::vector<HistoryEntry>& get_latest_entries(SeriesId series);

  storage::Database& db_;
  storage::EntrySource entry_source_;
  const GateSettings& settings_;
  std::string project_;
  History history_{};
  SortKey position_;
  std::unordered_map<SeriesId, ConfiguredSeries> series_;
  std::map<ArrivalKey, std::vector<AcceptFileArrival>> arrivals_;  // For the current build.

  // The latest entries of the series of the base history under evaluation.
  std::unordered_map<SeriesId, std::vector<HistoryEntry>> cache_;
  SeriesId uncached_series_{};  // Its entries are in `uncached_entries_`, because the cache is full.
  std::vector<HistoryEntry> uncached_entries_;
  std::size_t cached_entry_count_ = 0;

  std::vector<HistoryEntry> loaded_entries_, successors_;
  std::optional<HistoryEntry> attempt_;
};

}  // namespace tidemark
