#pragma once

#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "labeling/build_boundaries.h"
#include "labeling/page_namer.h"
#include "materialize/planned_build.h"
#include "model/decision.h"
#include "storage/builds.h"
#include "storage/discriminators.h"
#include "storage/runs.h"

namespace tidemark {

// Groups the runs of one label into builds, and determines each run's series and outcome.
class BuildAssembler {
 public:
  BuildAssembler(storage::Database& db, const AssignmentSettings& settings, std::span<const Decision> decisions);

  std::vector<PlannedBuild> assemble(std::vector<AssignedRun*> runs);

  // Returns true if the new `runs` certainly join `build`, the last of their label, and change no other build.
  bool can_append(const Build& build, std::vector<AssignedRun*> runs);
  // Returns all series of the pages of `runs`, in any lab and with any discriminators.
  std::set<SeriesId> list_series_of_pages(std::span<AssignedRun* const> runs);
  // Plans only the pages of the new `runs`. `existing_runs` are the build's stored runs of those pages.
  PlannedBuild append_to_build(const Build& build, const std::vector<AssignedRun*>& runs,
                               std::vector<AssignedRun*> existing_runs);

  void clear_series_cache() { resolved_series_.clear(); }

 private:
  struct ResolvedSeries {
    SeriesId series{};
    std::string page;
    Lab lab;
    MetricBits ignored = 0;
    storage::CanonicalPageKey canonical_page{};
    std::int64_t canonical_series = 0;  // Ignores discriminators, so that build boundaries do not depend on them.
  };

  const PageNamer& get_namer(const storage::StoredRun& run);
  const ResolvedSeries& resolve_series(const AssignedRun& assigned);
  void rewrite_names(const AssignedRun& assigned, InternedDetails& details);
  std::vector<TimedRun> sort_runs(std::vector<AssignedRun*>& runs);
  void plan_runs(PlannedBuild& planned, const std::vector<AssignedRun*>& runs);
  std::vector<const Decision*> find_exclusions(const PlannedBuild& planned, const std::vector<AssignedRun*>& runs);
  [[nodiscard]] std::string find_bad_sha_reason(const Label& label) const;
  void classify(AssignedRun& assigned, const std::string& bad_sha, const std::vector<const Decision*>& exclusions,
                PlannedBuild& planned);

  storage::Database& db_;
  const AssignmentSettings& settings_;
  std::span<const Decision> decisions_;
  PageNamer namer_;
  std::unordered_map<std::int64_t, PageNamer> partial_namers_;  // By rewrite_hash.
  std::unordered_map<std::int64_t, NameId> rewritten_names_;
  std::unordered_map<std::int64_t, ResolvedSeries> resolved_series_;
};

}  // namespace tidemark
