#include "materialize/history_loader.h"

#include <algorithm>
#include <utility>

#include "storage/accept_files.h"
#include "storage/job_metadata.h"

namespace tidemark {
namespace {

// About 70 MB. A history with more is evaluated all the same, at the cost of reading entries again.
constexpr std::size_t k_max_cached_entry_count = 30'000;

}  // namespace

std::vector<HistoryEntry> load_lookback(const storage::EntrySource& source, storage::SeriesHistoryId id,
                                        const SortKey& position, Lookback lookback, std::size_t extra_count) {
  std::vector<HistoryEntry> entries;
  storage::visit_entries_before(source, id, position, [&](HistoryEntry&& entry) {
    if (entries.size() >= extra_count) lookback.add_entry(entry);
    entries.push_back(std::move(entry));
    return !lookback.is_complete();
  });
  std::ranges::reverse(entries);
  return entries;
}

HistoryLoader::HistoryLoader(storage::Database& db, storage::Database& result_db, const GateSettings& settings,
                             std::string project)
    : db_(db), entry_source_{.db = result_db, .snapshot_db = db}, settings_(settings), project_(std::move(project)) {}

void HistoryLoader::set_build(const Build& build) {
  history_ = build.history;
  position_ = build.position;
  arrivals_.clear();
  uncached_series_ = SeriesId::none;
}

void HistoryLoader::append_entry(SeriesId series, HistoryEntry entry) {
  const auto cached = cache_.find(series);
  if (cached == cache_.end()) return;
  // The history of a renamed series begins with another's entries.
  if (entry.renamed_from != SeriesId::none || cached_entry_count_ >= k_max_cached_entry_count)
    return skip_series(series);
  auto& entries = cached->second;
  cached_entry_count_ -= entries.size();
  if (!entries.empty() && entries.back().first_build_id == entry.first_build_id) entries.pop_back();
  entries.push_back(std::move(entry));
  // The next build may be a retry, which reads one entry more.
  const std::size_t kept_count = Lookback(history_, settings_).get_max_entry_count() + 1;
  if (entries.size() > kept_count + kept_count / 4)
    entries.erase(entries.begin(), entries.end() - static_cast<std::ptrdiff_t>(kept_count));
  cached_entry_count_ += entries.size();
}

void HistoryLoader::skip_series(SeriesId series) {
  if (const auto node = cache_.extract(series)) cached_entry_count_ -= node.mapped().size();
}

void HistoryLoader::clear_cache() {
  cache_.clear();
  cached_entry_count_ = 0;
}

const ConfiguredSeries& HistoryLoader::get_series(SeriesId id) {
  const auto [entry, is_new] = series_.try_emplace(id);
  if (is_new) {
    const Series series = storage::load_series(db_, id);
    entry->second = {series, get_series_rules(series, settings_)};
  }
  return entry->second;
}

std::optional<Time> HistoryLoader::find_commit_time(const std::string& sha) {
  const auto time = storage::find_base_commit_time(db_, project_, sha);
  return time && SortKey::create(*time) <= position_ ? time : std::nullopt;
}

// Accept files do not depend on the gate's settings, so `replay` reads the stored ones.
std::vector<AcceptFileArrival> HistoryLoader::find_arrivals(const std::string& name, std::int64_t content_hash) {
  if (history_ == History::scheduled) return {};
  return storage::find_arrivals(db_, project_, position_, name, content_hash);
}

std::span<const AcceptFileArrival> HistoryLoader::list_arrivals_after(ArrivalKey key) {
  if (history_ == History::scheduled) return {};
  const auto [entry, is_new] = arrivals_.try_emplace(key);
  if (is_new) entry->second = storage::list_arrivals_after(db_, project_, position_, key);
  return entry->second;
}

std::vector<HistoryEntry>& HistoryLoader::get_latest_entries(SeriesId series) {
  if (const auto cached = cache_.find(series); cached != cache_.end()) return cached->second;
  if (series == uncached_series_) return uncached_entries_;
  auto entries = load_lookback(entry_source_, {series, history_}, position_, Lookback(history_, settings_), 1);
  if (cached_entry_count_ + entries.size() >= k_max_cached_entry_count) {
    uncached_series_ = series;
    return uncached_entries_ = std::move(entries);
  }
  cached_entry_count_ += entries.size();
  return cache_[series] = std::move(entries);
}

const HistoryEntry* HistoryLoader::find_previous_entry(SeriesId series) {
  const auto& entries = get_latest_entries(series);
  return entries.empty() ? nullptr : &entries.back();
}

std::span<const HistoryEntry> HistoryLoader::load_entries(History history, SeriesId series,
                                                          std::optional<Time> base_time, bool skips_previous) {
  if (history == history_) {
    std::span<const HistoryEntry> entries = get_latest_entries(series);
    if (skips_previous) entries = entries.first(entries.size() - 1);
    if (entries.empty() || !base_time || entries.back().get_position_time() <= *base_time) return entries;
  }
  const SortKey end = base_time ? std::min(position_, SortKey::create_after(*base_time)) : position_;
  return loaded_entries_ = load_lookback(entry_source_, {series, history}, end, Lookback(history_, settings_));
}

std::span<const HistoryEntry> HistoryLoader::load_successors(SeriesId series, Time base_time) {
  return successors_ = storage::load_entries_after(entry_source_, {series, History::commits}, base_time, position_,
                                                   k_max_attempts);
}

const HistoryEntry* HistoryLoader::load_attempt(BuildId build_id, SeriesId series) {
  attempt_ = storage::find_entry(entry_source_.db, build_id, series);
  return attempt_ ? &*attempt_ : nullptr;
}

}  // namespace tidemark
