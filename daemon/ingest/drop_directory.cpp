#include "ingest/drop_directory.h"

#include <filesystem>
#include <utility>

#include "storage/job_metadata.h"
#include "storage/meta.h"
#include "util/text.h"

namespace tidemark {

namespace {

void save_drop_directory(Materializer& materializer, const Root& root, bool is_confirmed) {
  storage::Database& db = materializer.get_db();
  materializer.write([&] {
    storage::k_drop_directory.set(db, root.path);
    storage::k_drop_project.set(db, root.overrides.project == k_default_project ? "" : root.overrides.project);
    storage::k_is_drop_directory_confirmed.set(db, is_confirmed);
  });
}

}  // namespace

std::string resolve_path(const std::string& path) {
  const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  return escape_bytes((resolved.has_filename() ? resolved : resolved.parent_path()).string());
}

std::string resolve_directory(const std::string& path) {
  std::error_code error;
  const bool is_directory = std::filesystem::is_directory(path, error);
  if (error) throw Error("cannot use the directory {}: {}", path, error.message());
  if (!is_directory) throw Error("{} is not a directory; name the directory that holds the results", path);
  return resolve_path(path);
}

std::optional<Root> load_drop_directory(storage::Database& db) {
  const auto path = storage::k_drop_directory.find(db);
  if (!path) return std::nullopt;
  return Root{storage::find_root(db, *path), *path, {.project = storage::k_drop_project.get(db)}};
}

Root open_watched_directory(Materializer& materializer, const std::string& path) {
  const auto saved = load_drop_directory(materializer.get_db());
  const bool keeps_project =
      saved && (saved->path == path || !storage::k_is_drop_directory_confirmed.get(materializer.get_db()));
  Root root = open_root(materializer, path, keeps_project ? saved->overrides : LabelOverrides());
  save_drop_directory(materializer, root, true);
  return root;
}

Root open_ingested_directory(Materializer& materializer, const std::string& path, const LabelOverrides& overrides) {
  storage::Database& db = materializer.get_db();
  const bool was_ingested = storage::find_root(db, path) != storage::RootId::none;
  Root root = open_root(materializer, path, overrides);
  // A directory that needs --sha or --branch holds one build. It must not become the drop directory, whose scans have
  // no overrides.
  if (overrides != LabelOverrides{.project = overrides.project}) return root;
  const auto saved = load_drop_directory(db);
  const bool is_same = saved && saved->path == path;
  if (is_same && overrides.project.empty()) root.overrides = saved->overrides;
  // The saved path is gone, as on a hosted runner.
  std::error_code stat_error;
  const bool has_moved = saved && !std::filesystem::exists(unescape_bytes(saved->path), stat_error) && !stat_error &&
                         !db.has_other_daemon();
  if (!saved || is_same || has_moved || (was_ingested && !storage::k_is_drop_directory_confirmed.get(db)))
    save_drop_directory(materializer, root, was_ingested);
  return root;
}

void attach_job_metadata(Materializer& materializer, Root& root, const std::string& directory,
                         const JobMetadata& metadata) {
  storage::Database& db = materializer.get_db();
  const JobMetadata stored = truncate_job_metadata(metadata);
  root.metadata = storage::compute_metadata_id(stored);
  materializer.write([&] {
    storage::save_job_metadata(db, root.metadata, stored);
    for (storage::Upload& upload : storage::load_uploads_within(db, root.id, directory)) {
      if (upload.overrides != root.overrides || std::exchange(upload.metadata, root.metadata) == root.metadata)
        continue;
      storage::save_upload(db, upload);
      storage::mark_upload_stale(db, upload.id);
    }
    materializer.materialize();
  });
}

void add_whole_directory(storage::Database& db, const Root& root, IngestJob& job) {
  job.get_walker().add_directory("");
  if (job.get_walker().get_scan_mode() == ScanMode::full) return;
  constexpr std::int64_t k_max_retried = 1000;
  for (const auto& file : storage::load_bad_artifacts_since(db, Time(), k_max_retried)) {
    if (storage::load_upload(db, file.upload).root == root.id) job.get_walker().add_file(file.path);
  }
}

bool has_unread_files(Materializer& materializer, const Root& root) {
  DirectoryWalker walker(materializer, root, ScanMode::full);
  walker.add_directory("");
  while (!walker.is_finished()) {
    const auto step = walker.next();
    if (!step) continue;
    const bool is_unreadable = step->error && is_bad(step->error->get_status());
    if (step->kind == ScanStep::Kind::read_file || is_unreadable) return true;
  }
  return false;
}

}  // namespace tidemark
