#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "model/build.h"

namespace tidemark {

struct TimedRun {
  RunOrder order;
  std::int64_t repeat_key = 0;  // Hash of the directory and the series; equal when a page is measured again.
};

// Returns the index of each build's first run in `runs`, which are sorted and share a label. A run group starts a new
// build if it shares a repeat_key with the current build. A group ends at a `done` marker; without `has_job_id`, also
// after `idle_timeout` or three hours.
std::vector<std::size_t> find_build_boundaries(std::span<const TimedRun> runs, Duration idle_timeout, bool has_job_id);

// Returns true if the sorted `runs` certainly belong to the run group that began at `first` and was uninterrupted until
// `last`.
bool continues_run_group(const RunOrder& first, Time last, std::span<const TimedRun> runs, Duration idle_timeout,
                         bool has_job_id);

// Returns `time`, or std::nullopt if it is before 2010 or more than a day after `arrival`.
std::optional<Time> validate_timestamp(std::optional<Time> time, Time arrival);

}  // namespace tidemark
