#include "history/snapshot.h"

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <set>
#include <string>

#include "evaluation/ancestry.h"
#include "materialize/build_queue.h"
#include "materialize/result_writer.h"
#include "storage/builds.h"
#include "storage/decisions.h"
#include "storage/history_entries.h"
#include "storage/meta.h"
#include "storage/series_summaries.h"
#include "storage/snapshot.h"
#include "storage/verdicts.h"

namespace tidemark {
namespace {

// The number of latest builds that a snapshot holds in full, with their verdicts. Of earlier builds it has only the
// history entries.
constexpr int k_copied_build_count = 4;
constexpr std::int64_t k_copied_identity_count = 3'000;
constexpr std::int64_t k_copied_commit_count = 2'000;  // For a base among these that is too old, the copy can say so.

// The size limit of a history's entries in a snapshot, in runs. A series always keeps what the newest base build reads.
constexpr std::size_t k_max_snapshot_size = 24'000;
constexpr std::size_t k_entry_overhead = 3;

// The entries of one series in a snapshot.
struct SnapshotEntries {
  std::vector<HistoryEntry> entries;     // Oldest first.
  std::optional<Time> oldest_base_time;  // Set if older entries are left out.
};

// Selects the entries up to `head`, back to what a branch with a month-old base reads, or until they reach `max_size`.
SnapshotEntries select_entries(storage::Database& source, storage::SeriesHistoryId id, const storage::HistoryHead& head,
                               std::size_t max_size, const GateSettings& settings) {
  SnapshotEntries selected;
  Lookback base_lookback(id.history, settings);
  Lookback month_lookback(History::branch, settings);
  std::size_t size = 0;
  bool is_truncated = false;
  storage::visit_entries_before({source, source}, id, head.position.next(), [&](HistoryEntry&& entry) {
    is_truncated = base_lookback.is_complete() && (size >= max_size || month_lookback.is_complete());
    if (is_truncated) return false;
    size += entry.runs.size() + k_entry_overhead;
    base_lookback.add_entry(entry);
    if (entry.get_position_time() < head.state.position_time - k_month) month_lookback.add_entry(entry);
    selected.entries.push_back(std::move(entry));
    return true;
  });
  std::ranges::reverse(selected.entries);
  // The oldest entries serve only as the reference and the noise pool of later ones.
  Lookback branch_lookback(History::branch, settings);
  for (const HistoryEntry& entry : selected.entries) {
    if (!is_truncated || branch_lookback.is_complete()) break;
    branch_lookback.add_entry(entry);
    selected.oldest_base_time = entry.get_position_time();
  }
  return selected;
}

// Copies the builds that checks against `entries` name, and the details that explain those checks.
void copy_named_builds(storage::Database& source, storage::Database& copy, SeriesId series,
                       std::span<const HistoryEntry> entries, Time oldest_base_time) {
  constexpr std::size_t k_reference_count = std::tuple_size_v<ReferenceBuildIds>;
  constexpr std::size_t k_max_explained_age = 40;
  std::set<BuildId> named_ids;
  std::set<BuildId> explained_ids;
  for (std::size_t age = 0, older_count = 0; const HistoryEntry& entry : entries | std::views::reverse) {
    if (entry.get_position_time() < oldest_base_time && ++older_count > k_reference_count) break;
    named_ids.insert({entry.build_id, entry.first_build_id});
    // The reference of each recent base commit then includes a build with details.
    if (age < k_max_explained_age && age % k_reference_count == 0) explained_ids.insert(entry.build_id);
    ++age;
    for (const MetricRecord& record : entry.metrics) {
      const auto& steps = record.state.small_steps;
      auto culprits = steps ? steps->largest : std::vector<CulpritRange>();
      if (steps && age == 1) explained_ids.insert_range(steps->reference_builds);
      for (const OpenRegression& regression : record.state.regressions) {
        explained_ids.insert_range(regression.reference_builds);
        culprits.append_range(regression.contributors);
        culprits.push_back(regression.change.get_culprit_range());
      }
      for (const CulpritRange& culprit : culprits) named_ids.insert({culprit.first_build, culprit.last_good_build});
    }
  }
  for (const BuildId id : named_ids) storage::copy_build(source, copy, id);
  for (const BuildId id : explained_ids) storage::copy_details(source, copy, id, series);
}

void copy_history(const Materializer& materializer, const HistoryId& history, storage::Database& copy) {
  storage::Database& source = materializer.get_db();
  const GateSettings& settings = materializer.get_settings().gate;
  const auto last = storage::load_last_measured_builds(source, history.project, history.kind, k_copied_build_count);
  if (last.empty()) return;
  const BuildId group_id = storage::load_group_verdict(source, last.back().id).attempt_group_id;
  const SortKey cut = storage::find_build(source, group_id).value_or(last.back()).position;

  storage::SnapshotOrigin origin = storage::load_snapshot_origin(source, history);
  if (auto head = storage::find_head_before(source, history, cut)) origin.head = std::move(*head);
  BuildQueue queue(source, history.project, history.kind, origin.head.position.next());
  while (const auto build = queue.pop()) storage::copy_attempt(source, copy, build->id);
  if (origin.head.position == SortKey()) return;

  const auto all_series = storage::list_summarized_series(source, history);
  for (const SeriesId id : all_series) {
    const std::size_t max_size = k_max_snapshot_size / all_series.size();
    const auto [entries, oldest_base_time] =
        select_entries(source, {id, history.kind}, origin.head, max_size, settings);
    if (entries.empty()) continue;
    origin.oldest_base_time = std::max(origin.oldest_base_time, oldest_base_time);
    storage::save_snapshot_chunks(copy, {id, history.kind}, entries);
    copy_named_builds(source, copy, id, entries, oldest_base_time.value_or(Time::min()));
    // The series needs a summary even if none of the snapshot's builds measures it.
    const SeriesRules rules = get_series_rules(storage::load_series(source, id), settings);
    storage::save_series_summary(
        copy, history, id,
        summarize_series(select_ancestors(entries, Lookback(history.kind, settings)), rules, settings), SortKey(),
        origin.head.state.expected.find(id) != nullptr);
  }
  storage::save_snapshot_origin(copy, history, origin);
}

// An accept file is pending for a series from its arrival until a base build measures that.
Time find_oldest_pending_time(const storage::SnapshotOrigin& origin) {
  Time time = origin.oldest_base_time ? *origin.oldest_base_time - k_month : Time::min();
  for (const ExpectedSeries& series : origin.head.state.expected.series)
    time = std::min(time, series.last_arrival.position_time);
  return time;
}

}  // namespace

void fill_snapshot(const Materializer& materializer, storage::Database& copy) {
  storage::Database& source = materializer.get_db();
  const auto fill = [&] {
    storage::k_settings.set(copy, get_portable_settings(materializer.get_settings().toml));
    storage::k_is_snapshot.set(copy, true);
    storage::k_export_time.set(copy, storage::k_export_time.find(source).value_or(materializer.now()));
    for (const auto meta : {storage::k_last_run, storage::k_last_assigned_run})
      meta.set(copy, storage::k_last_run.get(source));

    const auto decisions = storage::load_decisions(source);
    storage::copy_discriminators(source, copy);
    storage::copy_series(source, copy);
    for (const std::string& project : storage::list_projects(source)) {
      storage::copy_commits(source, copy, project, k_month, k_copied_commit_count);
      for (const History kind : {History::commits, History::scheduled})
        copy_history(materializer, {project, kind}, copy);
      storage::copy_arrivals(
          source, copy, project,
          find_oldest_pending_time(storage::load_snapshot_origin(copy, {project, History::commits})));
    }
    storage::copy_decisions(source, copy, k_month + k_branch_accept_lifetime);

    DirtySet everything;
    everything.mark_all(copy);
    write_results(copy, materializer.get_settings().gate, decisions, everything);
    storage::copy_identities(source, copy, k_copied_identity_count);
  };
  source.read([&] { copy.write(fill); });
  storage::compact_snapshot(copy);
}

}  // namespace tidemark
