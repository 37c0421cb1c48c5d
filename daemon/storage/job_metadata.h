#pragma once

// The job metadata of uploads and builds, and the index of builds by ancestor.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/job_metadata.h"
#include "storage/database.h"
#include "storage/ids.h"

namespace tidemark::storage {

// The metadata of a build.json or of a command line, which is a fact.
JobMetadata load_job_metadata(Database& db, ManifestId id);
void save_job_metadata(Database& db, ManifestId id, const JobMetadata& metadata);

// Returns a content hash that is negative, so that no build.json has it as its id; none for empty `metadata`.
ManifestId compute_metadata_id(const JobMetadata& metadata);

// The merged metadata of a build's uploads.
JobMetadata load_build_metadata(Database& db, const Build& build);
void save_build_metadata(Database& db, BuildId build, const JobMetadata& metadata);
bool has_job_metadata(Database& db);

// Stores the build's base commit and the nearer ancestors, which may become its base when they are measured.
void save_ancestors(Database& db, BuildId build, std::span<const std::string> shas);

// Returns the builds that have an ancestor with the prefix `short_sha`.
std::vector<BuildId> list_builds_with_ancestor(Database& db, std::string_view short_sha);

// Returns the position time of a base commit that has a clean run.
std::optional<Time> find_base_commit_time(Database& db, std::string_view project, std::string_view sha);

}  // namespace tidemark::storage
