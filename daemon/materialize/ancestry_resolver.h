#pragma once

// Resolves each build's base commit and sort key.

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "materialize/dirty_set.h"

namespace tidemark {

class AncestryResolver {
 public:
  explicit AncestryResolver(storage::Database& db);

  // Registers a build that was saved or deleted. For a replaced build, add both versions.
  void add(const Build& build);

  // Updates every build whose base or sort key depends on the registered ones, and calls `changed` for each.
  void resolve_ancestry(const std::function<void(const Build& old_build, const Build& new_build)>& changed);

 private:
  // The attempts of the commits with one 7-digit prefix, or one build without a commit.
  struct CommitGroup {
    HistoryId history;
    std::string short_sha;
    BuildId build{};

    static CommitGroup create(const Build& build);
    static CommitGroup create_for_base(const Build& build);
    auto operator<=>(const CommitGroup&) const = default;
  };

  std::vector<Build> load_group_builds(const CommitGroup& group);
  std::vector<Build> load_descendants(const CommitGroup& group);
  void find_base(Build& build);
  std::optional<Time> find_latest_allowed_time(const Build& first);
  void assign_positions(const CommitGroup& group);
  void save(const Build& old_build, const Build& new_build);

  storage::Database& db_;
  bool has_job_metadata_ = false;  // If false, no build has a base commit.
  std::map<CommitGroup, std::set<BuildId>> added_;
  std::set<std::pair<Time, CommitGroup>>
      pending_groups_;  // Earliest first, so that a chain of commits is walked only once.
  std::function<void(const Build&, const Build&)> changed_;
};

}  // namespace tidemark
