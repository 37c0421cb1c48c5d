#pragma once

// Everything that the site has a page for, with fingerprints that change whenever those pages would.

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "commands/build_lookup.h"
#include "report/links.h"
#include "settings/settings.h"
#include "storage/site_queries.h"

namespace tidemark {

// A commit with all its attempts, or a batch.
struct CatalogEntry {
  std::string address;
  std::vector<const Build*> attempts;
  const Build* build = nullptr;  // The latest attempt that determines its verdict.
  Status verdict = Status::pass;
  bool is_excluded = false;
  std::int64_t fingerprint = 0;

  [[nodiscard]] std::string get_path() const { return get_build_path(address); }
  [[nodiscard]] ProjectBuilds select_deciding_attempts() const;
};

class Catalog {
 public:
  struct Project {
    std::vector<storage::EvaluatedBuild> builds;  // In evaluation order.
    std::vector<Series> series;
    std::int64_t fingerprint = 0;  // Of its base builds.
  };

  Catalog(storage::Database& db, const Settings& settings);

  [[nodiscard]] const std::map<std::string, Project>& get_projects() const { return projects_; }
  [[nodiscard]] const std::vector<CatalogEntry>& get_entries() const { return entries_; }  // Oldest first.
  [[nodiscard]] const std::vector<storage::DecisionRow>& get_decisions() const { return decisions_; }

  // Returns null if `build` has no page.
  [[nodiscard]] const storage::EvaluatedBuild* find(BuildId build) const;

 private:
  void add_entry(storage::Database& db, CatalogEntry entry);

  std::map<std::string, Project> projects_;
  std::unordered_map<BuildId, const storage::EvaluatedBuild*> builds_;
  std::vector<CatalogEntry> entries_;
  std::vector<storage::DecisionRow> decisions_;
};

}  // namespace tidemark
