#pragma once

#include <map>
#include <set>
#include <string>

#include "storage/database.h"
#include "storage/measurements.h"

namespace tidemark {

// What must be evaluated again. The unit is a series from a position: a change to some series of a build is followed
// through the later builds of those series alone.
class DirtySet {
 public:
  // A build that is new, deleted, moved or otherwise changed as a whole. One that has moved is marked at both
  // positions.
  void mark(const Build& build);

  // A build that has kept its history, and on the base branch its position, and in which only these series differ.
  void mark_series(const Build& build, std::set<SeriesId> series);

  // Every series of every build from that position on.
  void mark_from(const HistoryId& history, const SortKey& position);
  void mark_all(storage::Database& db);

  struct Range {
    SortKey begin = SortKey::end();
    SortKey last;                          // Of the last build that is marked itself.
    SortKey whole_begin = SortKey::end();  // From mark_from().
    std::set<std::string> short_shas;      // Of the marked builds.
  };

  [[nodiscard]] std::set<std::string> list_projects() const;
  [[nodiscard]] const Range& get_range(const HistoryId& history) const;

  // The union of the ranges of the project's branches.
  [[nodiscard]] Range get_branch_range(const std::string& project) const;

  // With the series that are marked in each; std::nullopt for all.
  [[nodiscard]] const std::map<BuildId, storage::SeriesFilter>& get_builds() const { return builds_; }

  std::set<std::int64_t> bad_file_owner_keys;  // Of the builds that have changed, which may own other bad files now.

 private:
  void extend_range(const Build& build);

  std::map<HistoryId, Range> ranges_;
  std::map<BuildId, storage::SeriesFilter> builds_;
};

}  // namespace tidemark
