#pragma once

// The sources of labels: uploads, versions of build.json, and `done` markers.

#include <string>
#include <vector>

#include "model/label.h"
#include "storage/database.h"
#include "storage/ids.h"

namespace tidemark::storage {

struct Upload {
  UploadId id{};
  RootId root{};
  std::string directory;
  LabelOverrides overrides;
  ManifestId manifest{};
  ManifestId metadata{};  // The job metadata from the command line.
  DoneNumber done = 0;
  Time first_arrival, last_arrival;
  RunNumber first_run = 0, last_run = 0;
  bool is_control = false;

  auto tie_columns(this auto& x) {
    return std::tie(x.id, x.root, x.directory, x.overrides.sha, x.overrides.branch, x.overrides.project, x.overrides.id,
                    x.overrides.ignore_path, x.manifest, x.metadata, x.done, x.first_arrival, x.last_arrival,
                    x.first_run, x.last_run, x.is_control);
  }
};

Upload load_upload(Database& db, UploadId id);
std::optional<Upload> find_latest_upload(Database& db, RootId root, std::string_view directory);
// Returns the uploads in or below `directory`, in order of arrival.
std::vector<Upload> load_uploads_within(Database& db, RootId root, std::string_view directory);
// Inserts `upload` if its id is none, and returns the id.
UploadId save_upload(Database& db, const Upload& upload);

struct ManifestVersion {
  ManifestId id{};
  std::string directory;
  Manifest content;

  auto tie_columns(this auto& x) {
    auto& c = x.content;
    return std::tie(x.id, x.directory, c.readable, c.sha, c.branch, c.project, c.id, c.url, c.release, c.runner,
                    c.time);
  }
};

// Returns an empty version for ManifestId::none.
ManifestVersion load_manifest(Database& db, ManifestId id);
ManifestVersion load_last_readable_manifest(Database& db, RootId root, std::string_view directory);
// Returns the active manifest of `directory` or of its nearest ancestor that has one.
ManifestId find_active_manifest(Database& db, RootId root, std::string_view directory);
// Makes `version` the active manifest of its directory, and inserts it if its id is none.
ManifestId activate_manifest(Database& db, RootId root, ArtifactId artifact, const ManifestVersion& version);
void deactivate_manifests(Database& db, ArtifactId artifact);

void add_done(Database& db, RootId root, std::string_view directory);
// Returns the latest marker in or above `directory`. One in the drop directory itself covers only the files beside it.
DoneNumber find_latest_done(Database& db, RootId root, std::string_view directory);

}  // namespace tidemark::storage
