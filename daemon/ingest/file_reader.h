#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstdint>
#include <string>

#include "ingest/recorder.h"

namespace tidemark {

// Returns a positive hash that identifies one version of a file or directory. The modification time alone is not
// enough, because rsync and tar set it.
std::int64_t compute_stat_hash(const struct stat& status, std::string_view name = {});

// Returns 0 if `path` does not exist.
std::int64_t compute_stat_hash(const std::string& path, std::string_view name);

Time get_change_time(const struct stat& status);

// Returns true if the last change is so recent that another could leave the stat hash unchanged.
bool is_recently_changed(const struct stat& status);

// The time at which a thread entered its current system call; zero outside one.
using BlockedSince = std::atomic<SteadyClock::time_point>;

// Sets the stat hash and contents of `parsed_file` from the file at `path`. The contents are empty if it does not
// exist.
void read_and_parse_file(const std::string& path, const Limits& limits, BlockedSince& blocked, ParsedFile& parsed_file);

// Converts an errno. Denied permission is `rejected`; any other error is `incomplete`, and is retried.
ArtifactError create_read_error(int error);

}  // namespace tidemark
