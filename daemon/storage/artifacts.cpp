#include "storage/artifacts.h"

#include "util/files.h"

namespace tidemark::storage {
namespace {

constexpr std::int64_t k_deleted_stat_hash = -1;

const std::string k_bad_artifacts =
    "SELECT f.path || iif(f.path = '' OR name = '', '', '/') || name, status, reason, upload_id, arrived, after_run"
    " FROM _artifact a JOIN _folder f ON f.id = a.folder_id WHERE status IN ('incomplete', 'rejected') AND ";

}  // namespace

RootId find_root(Database& db, std::string_view path) {
  return db.load_or_default<RootId>("SELECT id FROM _root WHERE path = ?", path);
}

std::string load_root_path(Database& db, RootId root) {
  return db.load_or_default<std::string>("SELECT path FROM _root WHERE id = ?", root);
}

RootId add_root(Database& db, std::string_view path) {
  const RootId known = find_root(db, path);
  return known != RootId::none ? known : db.insert<RootId>("INSERT INTO _root(path) VALUES (?)", path);
}

Directory find_directory(Database& db, RootId root, std::string_view path) {
  return db.load_or_default<Directory>("SELECT id, path, stamp FROM _folder WHERE root_id = ? AND path = ?", root,
                                       path);
}

DirectoryId add_directory(Database& db, RootId root, std::string_view path) {
  const auto [known, is_attached] = db.load_or_default<std::tuple<DirectoryId, bool>>(
      "SELECT id, parent_id IS NOT NULL OR path = '' FROM _folder WHERE root_id = ? AND path = ?", root, path);
  if (is_attached) return known;
  const auto parent = path.empty() ? std::nullopt : std::optional(add_directory(db, root, get_parent_path(path)));
  if (known == DirectoryId::none) {
    return db.insert<DirectoryId>("INSERT INTO _folder(root_id, path, parent_id) VALUES (?, ?, ?)", root, path, parent);
  }
  db.run("UPDATE _folder SET parent_id = ? WHERE id = ?", parent, known);
  return known;
}

std::vector<Directory> load_subdirectories(Database& db, DirectoryId directory) {
  return db.load_all<Directory>("SELECT id, path, stamp FROM _folder WHERE parent_id = ?", directory);
}

void set_directory_stat_hash(Database& db, DirectoryId directory, std::int64_t stat_hash) {
  db.run("UPDATE _folder SET stamp = ?2 WHERE id = ?1 AND stamp != ?2", directory, stat_hash);
}

void detach_directory(Database& db, DirectoryId directory) {
  db.run("UPDATE _folder SET parent_id = NULL, stamp = 0 WHERE id = ?", directory);
}

std::optional<Artifact> find_artifact(Database& db, DirectoryId directory, std::string_view name) {
  return db.find_first<Artifact>(
      "SELECT id, name, stamp, flags, status, reason, upload_id, arrived, after_run, gave_runs FROM _artifact"
      " WHERE folder_id = ? AND name = ?",
      directory, name);
}

std::vector<KnownFile> load_known_files(Database& db, DirectoryId directory) {
  return db.load_all<KnownFile>(
      "SELECT name, stamp, flags FROM _artifact WHERE folder_id = ? AND stamp != ? AND NOT instr(name, '/')"
      " ORDER BY name",
      directory, k_deleted_stat_hash);
}

ArtifactId save_artifact(Database& db, DirectoryId directory, const Artifact& artifact) {
  static const UpsertSql k_sql(
      " INTO _artifact(folder_id, id, name, stamp, flags, status, reason, upload_id, arrived, after_run, gave_runs)"
      " VALUES (?, nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  return ArtifactId{db.replace(k_sql, directory, artifact)};
}

std::vector<UploadId> delete_members(Database& db, DirectoryId directory, const std::string& archive) {
  // "0" is the character after "/".
  return db.load_all<UploadId>(
      "DELETE FROM _artifact WHERE folder_id = ?1 AND name >= ?2 || '/' AND name < ?2 || '0' RETURNING upload_id",
      directory, archive);
}

void mark_artifact_deleted(Database& db, const Artifact& artifact) {
  if (artifact.has_runs) {
    db.run("UPDATE _artifact SET stamp = ?, status = 'ingested', reason = NULL WHERE id = ?", k_deleted_stat_hash,
           artifact.id);
  } else {
    db.run("DELETE FROM _artifact WHERE id = ?", artifact.id);
  }
}

std::vector<StoredFile> list_fully_stored_files(Database& db, RootId root, Time before) {
  return db.load_all<StoredFile>(
      "SELECT path, name, a.stamp FROM _folder f JOIN _artifact a ON a.folder_id = f.id"
      " WHERE root_id = ? AND status = 'ingested' AND reason IS NULL AND gave_runs AND a.stamp > 0 AND arrived < ? AND "
      "NOT EXISTS"
      " (SELECT 1 FROM _artifact WHERE folder_id = f.id AND name >= a.name || '/' AND name < a.name || '0')",
      root, before);
}

std::vector<BadArtifact> load_bad_artifacts(Database& db, UploadId upload) {
  return db.load_all<BadArtifact>(k_bad_artifacts + "upload_id = ?", upload);
}

std::vector<BadArtifact> load_bad_artifacts_since(Database& db, Time since, std::int64_t max_count) {
  return db.load_all<BadArtifact>(k_bad_artifacts + "arrived >= ? ORDER BY arrived DESC, a.id DESC LIMIT ?", since,
                                  max_count);
}

}  // namespace tidemark::storage
