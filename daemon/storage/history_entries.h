#pragma once

// The entries of each series in each history, including those in the chunks of a baseline snapshot.

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "evaluation/history_entry.h"
#include "storage/database.h"
#include "storage/measurements.h"

namespace tidemark::storage {

struct SeriesHistoryId {
  SeriesId series{};
  History history{};

  auto tie_columns(this auto& x) { return std::tie(x.series, x.history); }
  auto operator<=>(const SeriesHistoryId&) const = default;
};

// `entry_blob` is the packed `entry`. `digest` should cover it.
void save_entry(Database& db, const Build& build, SeriesId series, const HistoryEntry& entry, const Blob& entry_blob,
                std::int64_t digest);

std::optional<std::int64_t> find_entry_digest(Database& db, BuildId build_id, SeriesId series);
std::optional<HistoryEntry> find_entry(Database& db, BuildId build_id, SeriesId series);

// Deletes the build's entries of `only`, or all of them. Returns the series and histories that they were in.
std::vector<SeriesHistoryId> delete_entries(Database& db, BuildId build_id, const SeriesFilter& only);

// Where to read. `db` has the evaluated builds, and `snapshot_db` the chunks; only `replay` keeps them apart.
struct EntrySource {
  Database& db;
  Database& snapshot_db;
};

// Passes the entries before `position` to `visit`, newest first, until that returns false. Entries that a retry has
// replaced are skipped. The entries of a renamed series continue with those of its old name.
void visit_entries_before(const EntrySource& source, SeriesHistoryId id, SortKey position,
                          const std::function<bool(HistoryEntry&&)>& visit);

// Returns the first `max_count` entries whose position time is after `time`, and whose position is before `position`.
std::vector<HistoryEntry> load_entries_after(const EntrySource& source, SeriesHistoryId id, Time time,
                                             const SortKey& position, std::size_t max_count);

// Returns the position of the series' last entry, or an empty one if only a chunk has any.
SortKey find_last_entry_position(Database& db, SeriesHistoryId id);

// `entries` are oldest first, and before every build of the snapshot `db`.
void save_snapshot_chunks(Database& db, SeriesHistoryId id, std::span<const HistoryEntry> entries);

}  // namespace tidemark::storage
