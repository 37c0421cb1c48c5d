#include "materialize/ancestry_resolver.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "materialize/sort_keys.h"
#include "model/commit.h"
#include "storage/builds.h"
#include "storage/job_metadata.h"

namespace tidemark {

AncestryResolver::CommitGroup AncestryResolver::CommitGroup::create(const Build& build) {
  if (!has_commit(build)) return {HistoryId::create(build), "", build.id};
  return {HistoryId::create(build), tidemark::shorten_sha(*build.sha)};
}

AncestryResolver::CommitGroup AncestryResolver::CommitGroup::create_for_base(const Build& build) {
  return {{build.project, History::commits}, tidemark::shorten_sha(build.base_sha)};
}

AncestryResolver::AncestryResolver(storage::Database& db) : db_(db) {}

void AncestryResolver::add(const Build& build) {
  if (has_commit(build) || build.metadata_hash != 0) added_[CommitGroup::create(build)].insert(build.id);
  if (build.history == History::commits && build.base_time)
    pending_groups_.emplace(*build.base_time, CommitGroup::create_for_base(build));
}

std::vector<Build> AncestryResolver::load_group_builds(const CommitGroup& group) {
  if (group.short_sha.empty()) {
    const auto build = storage::find_build(db_, group.build);
    return build && !has_commit(*build) ? std::vector{*build} : std::vector<Build>();
  }
  auto builds = storage::load_builds_by_sha_prefix(db_, group.short_sha);
  std::erase_if(builds,
                [&](const Build& build) { return HistoryId::create(build) != group.history || !has_commit(build); });
  return builds;
}

std::vector<Build> AncestryResolver::load_descendants(const CommitGroup& group) {
  std::vector<Build> builds;
  if (!has_job_metadata_ || group.history.kind != History::commits) return builds;
  for (const BuildId id : storage::list_builds_with_ancestor(db_, group.short_sha)) {
    auto build = storage::find_build(db_, id);
    if (build && build->project == group.history.project) builds.push_back(std::move(*build));
  }
  return builds;
}

void AncestryResolver::save(const Build& old_build, const Build& new_build) {
  if (old_build == new_build) return;
  storage::save_build(db_, new_build);
  changed_(old_build, new_build);
  // A commit limits its base's position time, and its descendants store its own.
  const bool has_moved = old_build.position_time != new_build.position_time;
  if (new_build.history == History::commits && (has_moved || old_build.base_sha != new_build.base_sha ||
                                                old_build.first_attempt_id != new_build.first_attempt_id)) {
    for (const Build* build : {&old_build, &new_build}) {
      if (build->base_time) pending_groups_.emplace(new_build.position_time, CommitGroup::create_for_base(*build));
    }
  }
  if (old_build.base_time != new_build.base_time && !new_build.is_base())
    pending_groups_.emplace(Time::max(), CommitGroup::create(new_build));
}

void AncestryResolver::find_base(Build& build) {
  if (build.is_from_snapshot) return;
  const Build old_build = build;
  auto ancestors = build.history == History::scheduled ? std::vector<std::string>()
                                                       : storage::load_build_metadata(db_, build).ancestors;
  std::erase_if(ancestors, [&](const std::string& sha) { return build.sha && is_same_commit(sha, *build.sha); });
  build.base_sha.clear();
  build.base_time.reset();
  for (std::size_t i = 0; i < ancestors.size(); ++i) {
    build.base_time = storage::find_base_commit_time(db_, build.project, ancestors[i]);
    if (!build.base_time) continue;
    build.base_sha = ancestors[i];
    ancestors.resize(i + 1);
  }
  storage::save_ancestors(db_, build.id, ancestors);
  save(old_build, build);
}

// A commit must precede its children, whatever order their jobs ran in. Only first attempts count, since a script that
// re-runs an old commit may name the current tip as its base.
std::optional<Time> AncestryResolver::find_latest_allowed_time(const Build& first) {
  std::optional<Time> latest;
  for (const Build& child : load_descendants(CommitGroup::create(first))) {
    const bool is_child = child.history == History::commits && child.first_attempt_id == child.id &&
                          is_same_commit(child.base_sha, *first.sha);
    if (is_child) latest = std::min(latest.value_or(Time::max()), child.position_time - Duration(1));
  }
  return latest;
}

void AncestryResolver::assign_positions(const CommitGroup& group) {
  auto builds = load_group_builds(group);
  std::ranges::sort(builds, {}, [](const Build& build) {
    return std::tuple(!build.has_own_runs(), !build.is_from_snapshot, build.time, build.id);
  });
  bool has_moved = false;
  std::map<BuildId, std::optional<Time>> latest_times;  // By first attempt.
  for (const Build& old_build : builds) {
    if (old_build.is_from_snapshot) continue;
    const Build& first = *std::ranges::find_if(builds, [&](const Build& other) {
      return other.id == old_build.id || is_same_commit(*other.sha, *old_build.sha);
    });
    if (!latest_times.contains(first.id)) latest_times[first.id] = find_latest_allowed_time(first);
    Build build = old_build;
    assign_sort_key(first, build, latest_times[first.id]);
    has_moved |= build.position_time != old_build.position_time;
    save(old_build, build);
  }
  if (!has_moved) return;
  for (Build& descendant : load_descendants(group)) find_base(descendant);
}

void AncestryResolver::resolve_ancestry(const std::function<void(const Build&, const Build&)>& changed) {
  changed_ = changed;
  has_job_metadata_ = storage::has_job_metadata(db_);
  for (const auto& [group, added] : added_) {
    Time time = Time::max();
    if (has_job_metadata_) {
      for (Build& build : load_group_builds(group)) {
        if (added.contains(build.id)) find_base(build);
        if (build.is_base()) time = std::min(time, build.time);
      }
      for (Build& descendant : load_descendants(group)) find_base(descendant);
    }
    pending_groups_.emplace(time, group);
  }
  // Bounds the iteration if commits name each other as bases.
  constexpr int k_max_visits = 20;
  std::map<CommitGroup, int> visits;
  while (!pending_groups_.empty()) {
    const CommitGroup group = pending_groups_.extract(pending_groups_.begin()).value().second;
    if (!has_job_metadata_ || ++visits[group] <= k_max_visits) assign_positions(group);
  }
}

}  // namespace tidemark
