#pragma once

// The directories and files that scans have found.

#include <string>
#include <vector>

#include "model/artifact.h"
#include "storage/database.h"
#include "storage/ids.h"

namespace tidemark::storage {

RootId find_root(Database& db, std::string_view path);
std::string load_root_path(Database& db, RootId root);
RootId add_root(Database& db, std::string_view path);

struct Directory {
  DirectoryId id{};
  std::string path;
  std::int64_t stat_hash = 0;

  auto tie_columns(this auto& x) { return std::tie(x.id, x.path, x.stat_hash); }
};

// Returns a default-constructed Directory if `path` is unknown.
Directory find_directory(Database& db, RootId root, std::string_view path);
// Also adds its ancestors.
DirectoryId add_directory(Database& db, RootId root, std::string_view path);
std::vector<Directory> load_subdirectories(Database& db, DirectoryId directory);
void set_directory_stat_hash(Database& db, DirectoryId directory, std::int64_t stat_hash);
void detach_directory(Database& db, DirectoryId directory);

struct Artifact {
  ArtifactId id{};
  std::string name;
  std::int64_t stat_hash = 0;
  std::int64_t overrides_hash = 0;
  ArtifactStatus status{};
  std::optional<std::string> reason;
  UploadId upload{};
  Time arrived;
  RunNumber after_run = 0;
  bool has_runs = false;

  auto tie_columns(this auto& x) {
    return std::tie(x.id, x.name, x.stat_hash, x.overrides_hash, x.status, x.reason, x.upload, x.arrived, x.after_run,
                    x.has_runs);
  }
};

// The columns that a scan needs of each file.
struct KnownFile {
  std::string name;
  std::int64_t stat_hash = 0;
  std::int64_t overrides_hash = 0;

  auto tie_columns(this auto& x) { return std::tie(x.name, x.stat_hash, x.overrides_hash); }
};

std::optional<Artifact> find_artifact(Database& db, DirectoryId directory, std::string_view name);
// Returns the existing files in byte order of their names, without archive members.
std::vector<KnownFile> load_known_files(Database& db, DirectoryId directory);
// Inserts `artifact` if its id is none, and returns the id.
ArtifactId save_artifact(Database& db, DirectoryId directory, const Artifact& artifact);
// Deletes the stored members of `archive`, which are the bad ones, and returns their uploads.
std::vector<UploadId> delete_members(Database& db, DirectoryId directory, const std::string& archive);
// For a file that no longer exists. Its row is kept if runs refer to it.
void mark_artifact_deleted(Database& db, const Artifact& artifact);

struct StoredFile {
  std::string directory, name;
  std::int64_t stat_hash = 0;

  auto tie_columns(this auto& x) { return std::tie(x.directory, x.name, x.stat_hash); }
};

// Returns the files that arrived before `before`, had runs, and contain nothing that is not stored.
std::vector<StoredFile> list_fully_stored_files(Database& db, RootId root, Time before);

// An incomplete or rejected artifact.
struct BadArtifact {
  std::string path;
  ArtifactStatus status{};
  std::string reason;
  UploadId upload{};
  Time arrived;
  RunNumber after_run = 0;

  [[nodiscard]] BadFile get_file() const { return {path, status, reason}; }
  auto operator<=>(const BadArtifact&) const = default;
  auto tie_columns(this auto& x) { return std::tie(x.path, x.status, x.reason, x.upload, x.arrived, x.after_run); }
};

std::vector<BadArtifact> load_bad_artifacts(Database& db, UploadId upload);

// Newest first.
std::vector<BadArtifact> load_bad_artifacts_since(Database& db, Time since, std::int64_t max_count = -1);

}  // namespace tidemark::storage
