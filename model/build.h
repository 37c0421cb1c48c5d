#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/label.h"

namespace tidemark {

// Runs and `done` markers are numbered in order of arrival.
using RunNumber = std::int64_t;
using DoneNumber = std::int64_t;

// The number of the build's first run.
enum class BuildId : std::int64_t { none };

// A build's position in the evaluation order. Keys compare as bytes, in C++ and in SQL. The empty key precedes every
// build.
struct SortKey {
  std::string bytes;

  // Returns the smallest key that is greater than this one.
  [[nodiscard]] SortKey next() const { return {bytes + '\0'}; }
  static SortKey end() { return {"\xff"}; }

  // Returns a key before every build with `position_time`, and after all earlier builds.
  static SortKey create(Time position_time) { return SortKey().append(position_time.time_since_epoch().count()); }
  static SortKey create_after(Time position_time) { return create(position_time + Duration(1)); }

  // 48 bits, big-endian: enough for milliseconds until the year 8000, and below end().
  SortKey& append(std::int64_t number) {
    for (int shift = 40; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
    return *this;
  }

  auto operator<=>(const SortKey&) const = default;
};

// The sort order of runs with one label: by the preceding `done` marker, then by time.
struct RunOrder {
  DoneNumber done = 0;
  Time time;
  RunNumber run = 0;

  auto operator<=>(const RunOrder&) const = default;
};

// One attempt at measuring a commit, or one batch of a scheduled lab.
struct Build {
  BuildId id{};
  std::int64_t label_key = 0;
  bool is_from_snapshot = false;  // Its runs are not stored, so it never changes.
  std::string name, project, branch;
  History history{};
  std::optional<std::string> sha;
  bool branch_is_directory = false;
  std::optional<Time> stated_time;  // From build.json.
  Time time;                        // `stated_time`, or else the time of the first run.
  Time measured;                    // The time of the last run. Ages of builds are differences of these.
  BuildId first_attempt_id{};       // The first build of the same commit in the same history.
  Time position_time;               // The time component of `position`.
  SortKey position;
  std::int64_t metadata_hash = 0;  // Hash of its JobMetadata; 0 if that is empty.
  std::string base_sha;            // The nearest ancestor that the base branch has measured.
  std::optional<Time> base_time;   // The position time of `base_sha`.
  RunOrder start;
  bool is_one_run_group = false;  // If true, appending runs to the group cannot split the build.
  std::string url, release;
  int run_count = 0, clean_run_count = 0, duplicate_count = 0;
  int control_run_count = 0;  // Included in `run_count`; excludes duplicates.
  RunNumber last_run = 0;
  Time first_arrival, last_arrival;

  [[nodiscard]] bool is_base() const { return history != History::branch; }
  // Returns the position time of its base commit, or its own if the job named none.
  [[nodiscard]] Time get_base_time() const { return base_time.value_or(position_time); }

  // Returns the position time in the base history at which it is evaluated.
  [[nodiscard]] Time get_evaluation_time() const { return is_base() ? position_time : get_base_time(); }
  [[nodiscard]] bool has_own_runs() const { return run_count > duplicate_count; }

  bool operator==(const Build&) const = default;
};

}  // namespace tidemark
