#pragma once

// The SQL of baseline snapshots. Each copy_ function copies rows from `source` into the new database `copy`, with the
// rows that they refer to.

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/database.h"
#include "storage/ids.h"
#include "storage/verdicts.h"

namespace tidemark::storage {

// The state at which a snapshot's history starts. No base build before it can be evaluated.
struct SnapshotOrigin {
  HistoryHead head;
  std::optional<Time> oldest_base_time;  // Of the oldest commit that a branch can be compared with; unset if all can.
};

// Returns an empty origin if `db` has the complete history.
SnapshotOrigin load_snapshot_origin(Database& db, const HistoryId& history);
void save_snapshot_origin(Database& db, const HistoryId& history, const SnapshotOrigin& origin);

// Copies the series that any base history has.
void copy_series(Database& source, Database& copy);
void copy_discriminators(Database& source, Database& copy);

// Copies enough to name the build.
void copy_build(Database& source, Database& copy, BuildId build);

// Copies enough to diagnose later builds of `series` against this one.
void copy_details(Database& source, Database& copy, BuildId build, SeriesId series);

// Copies enough to evaluate the build again.
void copy_attempt(Database& source, Database& copy, BuildId build);

// Copies the positions of base commits, by which a branch finds its base: all within `span` of the newest, and older
// ones up to `max_count` in total.
void copy_commits(Database& source, Database& copy, std::string_view project, Duration span, std::int64_t max_count);

// Copies the accept files of the base branch. Those before `oldest_pending` can no longer apply, and lose their text.
void copy_arrivals(Database& source, Database& copy, std::string_view project, Time oldest_pending);

// Copies all decisions, with the waivers of the builds from copy_attempt(), and those of the branch builds within
// `span` of their project's latest base build.
void copy_decisions(Database& source, Database& copy, Duration span);

// Copies the identities of the latest `max_count` runs, so that a stale report is still recognized.
void copy_identities(Database& source, Database& copy, std::int64_t max_count);

// Deletes the rows that only views read.
void compact_snapshot(Database& copy);

}  // namespace tidemark::storage
