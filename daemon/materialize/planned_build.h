#pragma once

// A build in memory, between assembly and storage.

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "materialize/upload_labeler.h"
#include "model/build.h"
#include "model/job_metadata.h"
#include "storage/runs.h"

namespace tidemark {

// A stored run with its new assignment.
struct AssignedRun {
  storage::StoredRun stored;
  const LabeledUpload* source = nullptr;
  RunOrder order;  // Has the run's own time, or its arrival time if that is implausible.
  std::string duplicate_reason;
  storage::RunAssignment assignment;  // The new assignment; `stored` has the old one.
  std::string redirect;
  bool leaves_site = false;

  [[nodiscard]] bool is_duplicate() const { return !duplicate_reason.empty(); }
};

struct PlannedBuild {
  Build build;
  JobMetadata metadata;
  bool is_append_only = false;  // If true, the members below cover only the pages of the new runs.
  // The clean, failed and timed-out runs of each series. Empty for a series whose runs are excluded.
  std::map<SeriesId, std::vector<const AssignedRun*>> counted;
  std::map<SeriesId, std::vector<const AssignedRun*>> control_runs;  // Only clean runs.
  // The stripped components of each page's URLs.
  std::map<storage::CanonicalPageKey, std::set<std::string_view>> variants;
  std::function<void(const AssignedRun&, InternedDetails&)> rewrite_names;  // Empty if there are no rules.
};

// Returns a build without runs, for `runs`, which are sorted with the duplicates last.
PlannedBuild create_planned_build(std::span<AssignedRun* const> runs);

// Updates the build's counts, times and job metadata. `runs` must have arrived after those that it has.
void add_runs_to_build(PlannedBuild& planned, std::vector<AssignedRun*> runs);

}  // namespace tidemark
