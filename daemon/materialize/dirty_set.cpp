#include "materialize/dirty_set.h"

#include <algorithm>

#include "model/commit.h"
#include "storage/builds.h"

namespace tidemark {

void DirtySet::extend_range(const Build& build) {
  Range& range = ranges_[HistoryId::create(build)];
  range.begin = std::min(range.begin, build.position);
  range.last = std::max(range.last, build.position);
  if (build.history == History::commits && has_commit(build)) range.short_shas.insert(shorten_sha(*build.sha));
}

void DirtySet::mark(const Build& build) {
  extend_range(build);
  builds_[build.id].reset();
  // A branch's later attempts rest on this one, and cannot be found through it once it is gone.
  if (!build.is_base()) mark_from(HistoryId::create(build), build.position);
}

void DirtySet::mark_series(const Build& build, std::set<SeriesId> series) {
  extend_range(build);
  auto& marked = builds_.try_emplace(build.id, std::in_place).first->second;
  if (marked) marked->merge(series);
}

void DirtySet::mark_from(const HistoryId& history, const SortKey& position) {
  Range& range = ranges_[history];
  range.begin = std::min(range.begin, position);
  range.whole_begin = std::min(range.whole_begin, position);
  range.last = SortKey::end();
}

void DirtySet::mark_all(storage::Database& db) {
  for (const std::string& project : storage::list_projects(db)) {
    for (const History kind : {History::commits, History::scheduled}) mark_from({project, kind}, SortKey());
  }
}

std::set<std::string> DirtySet::list_projects() const {
  std::set<std::string> projects;
  for (const auto& [history, range] : ranges_) projects.insert(history.project);
  return projects;
}

const DirtySet::Range& DirtySet::get_range(const HistoryId& history) const {
  static const Range k_clean;
  const auto found = ranges_.find(history);
  return found == ranges_.end() ? k_clean : found->second;
}

DirtySet::Range DirtySet::get_branch_range(const std::string& project) const {
  Range all;
  for (auto entry = ranges_.lower_bound({project, History::branch});
       entry != ranges_.end() && entry->first.project == project; ++entry) {
    all.begin = std::min(all.begin, entry->second.begin);
    all.last = std::max(all.last, entry->second.last);
  }
  return all;
}

}  // namespace tidemark
