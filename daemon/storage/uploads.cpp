#include "storage/uploads.h"

#include <fmt/format.h>

#include <algorithm>

#include "storage/job_metadata.h"
#include "util/files.h"

namespace tidemark::storage {
namespace {

const std::string k_manifests =
    "SELECT id, folder, readable, sha, branch, project, job, url, release, runner, time FROM _manifest ";

constexpr std::string_view k_upload_columns =
    "id, root_id, folder, flag_sha, flag_branch, flag_project, flag_job, ignore_path, manifest_id, brief_id, done_id,"
    " first_arrival, last_arrival, first_run, last_run, is_control";

const std::string k_uploads = fmt::format("SELECT {} FROM _upload ", k_upload_columns);

ManifestVersion add_job_metadata(Database& db, ManifestVersion version) {
  version.content.metadata = load_job_metadata(db, version.id);
  return version;
}

}  // namespace

Upload load_upload(Database& db, UploadId id) { return db.load_or_default<Upload>(k_uploads + "WHERE id = ?", id); }

std::optional<Upload> find_latest_upload(Database& db, RootId root, std::string_view directory) {
  return db.find_first<Upload>(k_uploads + "WHERE root_id = ? AND folder = ? ORDER BY id DESC", root, directory);
}

std::vector<Upload> load_uploads_within(Database& db, RootId root, std::string_view directory) {
  if (directory.empty()) return db.load_all<Upload>(k_uploads + "WHERE root_id = ? ORDER BY id", root);
  // "0" is the character after "/".
  return db.load_all<Upload>(k_uploads +
                                 "WHERE root_id = ?1 AND folder >= ?2 AND folder < ?2 || '0'"
                                 " AND (folder = ?2 OR folder >= ?2 || '/') ORDER BY +id",
                             root, directory);
}

UploadId save_upload(Database& db, const Upload& upload) {
  static const UpsertSql k_sql(fmt::format(
      " INTO _upload({}) VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", k_upload_columns));
  return UploadId{db.replace(k_sql, upload)};
}

ManifestVersion load_manifest(Database& db, ManifestId id) {
  return id == ManifestId::none
             ? ManifestVersion()
             : add_job_metadata(db, db.load_or_default<ManifestVersion>(k_manifests + "WHERE id = ?", id));
}

ManifestVersion load_last_readable_manifest(Database& db, RootId root, std::string_view directory) {
  return add_job_metadata(
      db, db.load_or_default<ManifestVersion>(
              k_manifests + "WHERE root_id = ? AND folder = ? AND readable ORDER BY id DESC", root, directory));
}

ManifestId find_active_manifest(Database& db, RootId root, std::string_view directory) {
  const auto find_manifest = [&](std::string_view ancestor) {
    return db.find_first<ManifestId>(
        "SELECT id FROM _manifest WHERE root_id = ? AND folder = ? AND artifact_id IS NOT NULL ORDER BY id DESC", root,
        ancestor);
  };
  return search_ancestors(directory, find_manifest).value_or(ManifestId::none);
}

ManifestId activate_manifest(Database& db, RootId root, ArtifactId artifact, const ManifestVersion& version) {
  db.run("UPDATE _manifest SET artifact_id = NULL WHERE root_id = ? AND folder = ? AND artifact_id IS NOT NULL", root,
         version.directory);
  const auto id = db.insert<ManifestId>(
      "REPLACE INTO _manifest(root_id, artifact_id, id, folder, readable, sha, branch, project, job, url, release,"
      " runner, time) VALUES (?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      root, artifact, version);
  save_job_metadata(db, id, version.content.metadata);
  return id;
}

void deactivate_manifests(Database& db, ArtifactId artifact) {
  db.run("UPDATE _manifest SET artifact_id = NULL WHERE artifact_id = ?", artifact);
}

void add_done(Database& db, RootId root, std::string_view directory) {
  db.run("INSERT INTO _done(root_id, folder) VALUES (?, ?)", root, directory);
}

DoneNumber find_latest_done(Database& db, RootId root, std::string_view directory) {
  const auto own =
      db.load_or_default<DoneNumber>("SELECT max(id) FROM _done WHERE root_id = ? AND folder = ?", root, directory);
  const auto parent = get_parent_path(directory);
  const bool reaches_parent = !parent.empty() || directory.starts_with('.');  // .lighthouseci belongs to its parent.
  return reaches_parent ? std::max(own, find_latest_done(db, root, parent)) : own;
}

}  // namespace tidemark::storage
