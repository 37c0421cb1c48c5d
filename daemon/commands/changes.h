#pragma once

#include <string>
#include <vector>

#include "commands/cause_groups.h"
#include "storage/builds.h"
#include "storage/queries.h"

namespace tidemark {

// The changes that one build caused, grouped by metric and direction.
struct BuildChange {
  struct MetricChange {
    Metric metric{};
    Direction direction{};
    std::vector<storage::ChangeRow> rows;  // Largest first.
  };

  Build build;
  std::optional<Build> last_good;
  std::vector<MetricChange> metric_changes;
  CauseGroups causes;
};

// Preserves the order of `rows`.
std::vector<BuildChange> group_by_build(storage::Database& db, const std::vector<storage::ChangeRow>& rows);

// Returns the regressions, and the improvements that lasted or have a cause, newest first.
std::vector<BuildChange> load_changes_since(storage::Database& db, Time since, const std::string& project);

}  // namespace tidemark
