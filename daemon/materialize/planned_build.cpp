#include "materialize/planned_build.h"

#include <algorithm>

#include "labeling/build_boundaries.h"
#include "model/commit.h"
#include "storage/job_metadata.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

// The start of a build that has only duplicates. It precedes every other start.
constexpr RunOrder k_no_start{-1, Time(), 0};

RunNumber get_run_number(const AssignedRun* assigned) { return assigned->stored.number; }

// Returns a name such as "9fceb02-k3f8x2ab" or "2027-01-02-7hq4c9de". It depends only on the first run to arrive, so it
// is stable.
std::string create_build_name(const Label& label, std::int64_t first_identity) {
  std::string name = has_commit(label) ? shorten_sha(*label.sha) : "";
  if (!label.sha) name = truncate_utf8(label.id.empty() ? get_base_name(label.batch_directory) : label.id, 24);
  std::erase_if(name, [](char c) { return !is_alphanumeric(c) && c != '-'; });
  if (name.empty() || name.starts_with('-')) name.insert(0, label.sha ? "build" : "batch");
  name += '-';
  constexpr std::string_view k_digits = "0123456789abcdefghjkmnpqrstvwxyz";
  auto bits = static_cast<std::uint64_t>(Hash::compute(compute_label_key(label), first_identity));
  for (int i = 0; i < 8; ++i, bits /= k_digits.size()) name += k_digits[bits % k_digits.size()];
  return name;
}

}  // namespace

PlannedBuild create_planned_build(std::span<AssignedRun* const> runs) {
  // Duplicates do not affect a build's time. A build with only duplicates has their arrival time.
  const auto own = runs.first(std::ranges::find_if(runs, &AssignedRun::is_duplicate) - runs.begin());
  const AssignedRun& first = *std::ranges::min(own.empty() ? runs : own, {}, get_run_number);
  const Label& label = first.source->label;

  Build build{.id = BuildId{first.stored.number},
              .label_key = first.source->label_key,
              .name = create_build_name(label, first.stored.identity),
              .project = label.project,
              .branch = label.branch,
              .history = label.history,
              .sha = label.sha,
              .branch_is_directory = label.branch_is_directory};
  build.start = own.empty() ? k_no_start : own.front()->order;
  build.time = build.measured = own.empty() ? first.stored.arrived : build.start.time;
  build.first_arrival = first.stored.arrived;
  return {build};
}

void add_runs_to_build(PlannedBuild& planned, std::vector<AssignedRun*> runs) {
  std::ranges::stable_sort(runs, {}, get_run_number);
  Build& build = planned.build;
  const LabeledUpload* merged = nullptr;
  for (const AssignedRun* assigned : runs) {
    const Manifest& manifest = assigned->source->manifest;
    if (assigned->is_duplicate()) {
      ++build.duplicate_count;
    } else {
      if (std::exchange(merged, assigned->source) != assigned->source) {
        const JobMetadata earlier =
            build.has_own_runs() ? planned.metadata : JobMetadata{.pages = manifest.metadata.pages};
        planned.metadata = merge_shard_metadata(earlier, manifest.metadata);
      }
      build.control_run_count += assigned->source->upload.is_control ? 1 : 0;
      build.measured = std::max(build.measured, assigned->order.time);
    }
    ++build.run_count;
    if (assigned->is_duplicate() && build.start != k_no_start) continue;

    if (const auto time = validate_timestamp(manifest.time, assigned->stored.arrived))
      build.stated_time = std::min(*time, build.stated_time.value_or(*time));
    if (build.url.empty()) build.url = manifest.url;
    if (build.release.empty()) build.release = manifest.release;
    build.last_run = assigned->stored.number;
    build.last_arrival = std::max(build.last_arrival, assigned->stored.arrived);
  }
  build.time = build.stated_time.value_or(build.time);
  build.metadata_hash = static_cast<std::int64_t>(storage::compute_metadata_id(planned.metadata));
}

}  // namespace tidemark
