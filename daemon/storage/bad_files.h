#pragma once

// The builds that own the incomplete and rejected artifacts.

#include <cstdint>
#include <set>
#include <tuple>
#include <vector>

#include "storage/artifacts.h"

namespace tidemark::storage {

struct OwnedBadFile {
  std::int64_t owner_key = 0;  // Only a build with the same key can own it.
  BuildId build{};
  BadArtifact artifact;

  auto operator<=>(const OwnedBadFile&) const = default;
  auto tie_columns(this auto& x) { return std::tie(x.owner_key, x.build, x.artifact); }
};

// These two omit a snapshot's bad files, which have no artifact and never change.
std::vector<OwnedBadFile> load_bad_files_of_upload(Database& db, UploadId upload);
std::vector<OwnedBadFile> load_bad_files_of_owner(Database& db, std::int64_t owner_key);

// For an upload that has gained or lost a bad file, or has another label.
void mark_bad_files_stale(Database& db, UploadId upload);
bool has_stale_uploads(Database& db);
// Returns the stale uploads, and clears their marks.
std::set<UploadId> take_stale_uploads(Database& db);

bool has_bad_files(Database& db);

// Ordered by path.
std::vector<OwnedBadFile> load_bad_files_of_build(Database& db, BuildId build);

void add_bad_file(Database& db, const OwnedBadFile& file);
void delete_bad_file(Database& db, const OwnedBadFile& file);

}  // namespace tidemark::storage
