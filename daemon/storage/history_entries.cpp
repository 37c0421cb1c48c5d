#include "storage/history_entries.h"

#include <zlib.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "storage/blobs.h"

namespace tidemark::storage {
namespace {

Blob deflate_blob(const Blob& blob) {
  uLong size = compressBound(blob.bytes.size());
  std::string bytes(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(bytes.data()), &size, reinterpret_cast<const Bytef*>(blob.bytes.data()),
                blob.bytes.size(), Z_DEFAULT_COMPRESSION) != Z_OK)
    throw std::bad_alloc();
  return {bytes.substr(0, size)};
}

Blob inflate_blob(const Blob& blob, uLong size) {
  constexpr uLong k_max_ratio = 1100;
  if (size > k_max_ratio * blob.bytes.size()) throw create_corruption_error();
  std::string bytes(size, '\0');
  if (uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size, reinterpret_cast<const Bytef*>(blob.bytes.data()),
                 blob.bytes.size()) != Z_OK)
    throw create_corruption_error();
  return {bytes};
}

using ChunkRow = std::pair<Blob, uLong>;

std::vector<HistoryEntry> deserialize_chunk(const ChunkRow& row) {
  return deserialize_blob<std::vector<HistoryEntry>>(inflate_blob(row.first, row.second));
}

bool is_before(const HistoryEntry& entry, const SortKey& position) {
  return SortKey::create(entry.get_position_time()) < position;
}

}  // namespace

void save_entry(Database& db, const Build& build, SeriesId series, const HistoryEntry& entry, const Blob& entry_blob,
                std::int64_t digest) {
  static const UpsertSql k_sql(
      format_insert_clause("_history_entry", "build_id, series_id, history, position, first_build_id, digest, entry"));
  db.replace(k_sql, build.id, series, build.history, build.is_base() ? build.position : SortKey(), entry.first_build_id,
             digest, entry_blob);
}

std::optional<std::int64_t> find_entry_digest(Database& db, BuildId build_id, SeriesId series) {
  return db.find_first<std::int64_t>("SELECT digest FROM _history_entry WHERE build_id = ? AND series_id = ?", build_id,
                                     series);
}

std::optional<HistoryEntry> find_entry(Database& db, BuildId build_id, SeriesId series) {
  return db.find_first<Blob>("SELECT entry FROM _history_entry WHERE build_id = ? AND series_id = ?", build_id, series)
      .transform(deserialize_blob<HistoryEntry>);
}

std::vector<SeriesHistoryId> delete_entries(Database& db, BuildId build_id, const SeriesFilter& only) {
  const auto delete_where = [&](const std::string& condition, const auto&... arguments) {
    auto ids =
        db.load_all<SeriesHistoryId>("SELECT series_id, history FROM _history_entry WHERE " + condition, arguments...);
    if (!ids.empty()) db.run("DELETE FROM _history_entry WHERE " + condition, arguments...);
    return ids;
  };
  if (!only) return delete_where("build_id = ?", build_id);
  std::vector<SeriesHistoryId> ids;
  for (const SeriesId series : *only)
    ids.append_range(delete_where("build_id = ? AND series_id = ?", build_id, series));
  return ids;
}

void visit_entries_before(const EntrySource& source, SeriesHistoryId id, SortKey position,
                          const std::function<bool(HistoryEntry&&)>& visit) {
  bool continues = true;
  while (continues && id.series != SeriesId::none) {
    BuildId later_group{};
    SeriesId renamed_from{};
    Time oldest_time;
    const auto take_entry = [&](HistoryEntry&& entry) {
      later_group = entry.first_build_id;
      renamed_from = entry.renamed_from;
      oldest_time = entry.get_position_time();
      return continues = visit(std::move(entry));
    };
    using Row = std::pair<BuildId, Blob>;
    source.db.for_each_row_while<Row>(
        [&](const Row& row) {
          return row.first == later_group || take_entry(deserialize_blob<HistoryEntry>(row.second));
        },
        "SELECT first_build_id, entry FROM _history_entry WHERE series_id = ? AND history = ? AND position < ?"
        " ORDER BY position DESC",
        id, position);
    if (!continues) return;

    source.snapshot_db.for_each_row_while<ChunkRow>(
        [&](const ChunkRow& row) {
          for (HistoryEntry& entry : deserialize_chunk(row) | std::views::reverse) {
            if (is_before(entry, position) && entry.first_build_id != later_group && !take_entry(std::move(entry)))
              break;
          }
          return continues;
        },
        "SELECT entries, inflated_size FROM _snapshot_chunk WHERE series_id = ? AND history = ? AND position < ?"
        " ORDER BY position DESC, rowid DESC",
        id, position);
    id.series = renamed_from;
    position = SortKey::create(oldest_time);
  }
}

std::vector<HistoryEntry> load_entries_after(const EntrySource& source, SeriesHistoryId id, Time time,
                                             const SortKey& position, std::size_t max_count) {
  std::vector<HistoryEntry> entries;
  const auto take_entry = [&](HistoryEntry&& entry) {
    if (!entries.empty() && entries.back().first_build_id == entry.first_build_id) entries.pop_back();
    if (entries.size() == max_count) return false;
    entries.push_back(std::move(entry));
    return true;
  };
  const SortKey start = SortKey::create_after(time);
  bool continues = true;
  source.snapshot_db.for_each_row_while<ChunkRow>(
      [&](const ChunkRow& row) {
        for (HistoryEntry& entry : deserialize_chunk(row)) {
          if (continues && entry.get_position_time() > time)
            continues = is_before(entry, position) && take_entry(std::move(entry));
        }
        return continues;
      },
      "SELECT entries, inflated_size FROM _snapshot_chunk WHERE series_id = ?1 AND history = ?2 AND position >= "
      "coalesce("
      " (SELECT max(position) FROM _snapshot_chunk WHERE series_id = ?1 AND history = ?2 AND position < ?3), x'')"
      " ORDER BY position, rowid",
      id, start);
  if (!continues) return entries;
  source.db.for_each_row_while<Blob>(
      [&](const Blob& blob) { return take_entry(deserialize_blob<HistoryEntry>(blob)); },
      "SELECT entry FROM _history_entry WHERE series_id = ? AND history = ? AND position >= ?"
      " AND position < ? ORDER BY position",
      id, start, position);
  return entries;
}

SortKey find_last_entry_position(Database& db, SeriesHistoryId id) {
  return db.load_or_default<SortKey>("SELECT max(position) FROM _history_entry WHERE series_id = ? AND history = ?",
                                     id);
}

void save_snapshot_chunks(Database& db, SeriesHistoryId id, std::span<const HistoryEntry> entries) {
  // Long enough to compress well, and short enough that a gate inflates little that it does not read.
  constexpr std::size_t k_chunk_size = 48;
  for (const auto chunk : entries | std::views::chunk(k_chunk_size)) {
    const Blob packed = serialize_blob(std::vector<HistoryEntry>(std::from_range, chunk));
    db.run("INSERT" + format_insert_clause("_snapshot_chunk", "series_id, history, position, inflated_size, entries"),
           id, SortKey::create(chunk.front().get_position_time()), packed.bytes.size(), deflate_blob(packed));
  }
}

}  // namespace tidemark::storage
