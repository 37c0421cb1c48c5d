#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "commands/overview.h"
#include "storage/lhci_database.h"

namespace tidemark {

struct ImportResult {
  std::int64_t build_count = 0, unfinished_build_count = 0;  // In the file.
  std::int64_t new_report_count = 0;
  std::set<std::string> projects;
  std::set<std::string> unknown_base_branches;  // The server's base branches that `base_branches` lacks.
  Time last_time;
  IngestStatistics statistics;
};

// Stores the reports of `file` that are not stored yet. `project` renames its only project.
ImportResult import_lhci(Materializer& materializer, storage::LhciDatabase& file, const std::string& project,
                         const std::function<void(std::size_t done, std::size_t builds)>& progress);

}  // namespace tidemark
