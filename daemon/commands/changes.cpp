#include "commands/changes.h"

#include <algorithm>
#include <cmath>

namespace tidemark {
namespace {

void collect_causes(BuildChange& change) {
  for (const auto& metric_change : change.metric_changes) {
    for (const storage::ChangeRow& row : metric_change.rows) change.causes.add(row.series.page, row.causes);
  }
}

}  // namespace

std::vector<BuildChange> group_by_build(storage::Database& db, const std::vector<storage::ChangeRow>& rows) {
  std::vector<BuildChange> changes;
  std::map<BuildId, std::size_t> index;
  for (const storage::ChangeRow& row : rows) {
    if (index.try_emplace(row.first_build, changes.size()).second) {
      changes.push_back(
          {storage::find_build(db, row.first_build).value_or(Build()), storage::find_build(db, row.last_good_build)});
    }
    auto& metric_changes = changes[index[row.first_build]].metric_changes;
    auto metric_change = std::ranges::find_if(metric_changes, [&](const auto& known) {
      return known.metric == row.metric && known.direction == row.direction;
    });
    if (metric_change == metric_changes.end())
      metric_change = metric_changes.insert(metric_change, {row.metric, row.direction});
    metric_change->rows.push_back(row);
  }
  for (BuildChange& change : changes) {
    std::ranges::sort(change.metric_changes, {}, [](const auto& metric_change) {
      return std::pair(metric_change.direction, metric_change.metric);
    });
    for (auto& metric_change : change.metric_changes) {
      std::ranges::stable_sort(metric_change.rows, std::greater(),
                               [](const auto& row) { return std::abs(row.value - row.median); });
    }
    collect_causes(change);
  }
  return changes;
}

std::vector<BuildChange> load_changes_since(storage::Database& db, Time since, const std::string& project) {
  auto rows = storage::load_changes_since(db, since);
  std::erase_if(rows, [&](const storage::ChangeRow& row) {
    const bool is_noise =
        row.direction == Direction::better && row.resolution == Resolution::fixed && row.causes.empty();
    return is_noise || (!project.empty() && row.series.project != project);
  });
  auto changes = group_by_build(db, rows);
  std::ranges::reverse(changes);
  return changes;
}

}  // namespace tidemark
