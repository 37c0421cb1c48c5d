#include "storage/bad_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace tidemark::storage {
namespace {

constexpr std::string_view k_bad_file_columns =
    "owner_key, build_id, path, status, reason, upload_id, arrived, after_run";

const std::string k_files = fmt::format("SELECT {} FROM _bad_file ", k_bad_file_columns);

}  // namespace

std::vector<OwnedBadFile> load_bad_files_of_upload(Database& db, UploadId upload) {
  return db.load_all<OwnedBadFile>(k_files + "WHERE upload_id = ?", upload);
}

std::vector<OwnedBadFile> load_bad_files_of_owner(Database& db, std::int64_t owner_key) {
  return db.load_all<OwnedBadFile>(k_files + "WHERE owner_key = ? AND upload_id != 0", owner_key);
}

void mark_bad_files_stale(Database& db, UploadId upload) {
  db.run("INSERT OR IGNORE INTO _stale_upload(id) VALUES (?)", upload);
}

bool has_stale_uploads(Database& db) { return db.load_or_default<bool>("SELECT 1 FROM _stale_upload"); }

std::set<UploadId> take_stale_uploads(Database& db) {
  const auto uploads = db.load_all<UploadId>("SELECT id FROM _stale_upload");
  if (!uploads.empty()) db.run("DELETE FROM _stale_upload");
  return {std::from_range, uploads};
}

bool has_bad_files(Database& db) { return db.load_or_default<bool>("SELECT 1 FROM _bad_file"); }

std::vector<OwnedBadFile> load_bad_files_of_build(Database& db, BuildId build) {
  auto files = db.load_all<OwnedBadFile>(k_files + "WHERE build_id = ?", build);
  std::ranges::sort(files);
  return files;
}

void add_bad_file(Database& db, const OwnedBadFile& file) {
  db.run("INSERT" + format_insert_clause("_bad_file", k_bad_file_columns), file);
}

void delete_bad_file(Database& db, const OwnedBadFile& file) {
  db.run("DELETE FROM _bad_file WHERE owner_key = ? AND build_id = ? AND path = ? AND upload_id = ?", file.owner_key,
         file.build, file.artifact.path, file.artifact.upload);
}

}  // namespace tidemark::storage
