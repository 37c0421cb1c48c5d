#include "ingest/recorder.h"

#include <algorithm>

#include "ingest/manifests.h"
#include "storage/bad_files.h"
#include "storage/meta.h"
#include "util/files.h"
#include "util/hash.h"

namespace tidemark {

std::int64_t Root::compute_overrides_hash() const {
  return overrides == LabelOverrides()
             ? 0
             : Hash::compute(overrides.sha, overrides.branch, overrides.project, overrides.id, overrides.ignore_path);
}

Root open_root(Materializer& materializer, const std::string& path, const LabelOverrides& overrides) {
  Root root{storage::find_root(materializer.get_db(), path), path, overrides};
  if (root.id == storage::RootId::none)
    materializer.write([&] { root.id = storage::add_root(materializer.get_db(), path); });
  return root;
}

Recorder::Recorder(Materializer& materializer, const Root& root)
    : db_(materializer.get_db()),
      settings_(materializer.get_settings()),
      root_(root),
      now_(materializer.now()),
      last_run_(storage::k_last_run.get(db_)),
      runs_(db_) {}

storage::DirectoryId Recorder::get_directory_id(const std::string& path) {
  if (!directory_ || directory_->first != path) directory_.emplace(path, storage::add_directory(db_, root_.id, path));
  return directory_->second;
}

storage::UploadId Recorder::get_upload_id(const std::string& directory, bool is_control) {
  if (upload_ && (root_.candidate_upload || (upload_->directory == directory && upload_->is_control == is_control)))
    return upload_->id;
  close_upload();
  if (const auto& candidate = root_.candidate_upload) {
    upload_ = {.root = root_.id,
               .directory = candidate->directory,
               .overrides = candidate->overrides,
               .manifest = candidate->manifest,
               .metadata = candidate->metadata,
               .done = candidate->done,
               .first_arrival = now_,
               .last_arrival = now_,
               .first_run = last_run_ + 1,
               .last_run = last_run_,
               .is_control = true};
    return upload_->id = storage::save_upload(db_, *upload_);
  }
  const auto manifest = storage::find_active_manifest(db_, root_.id, directory);
  const auto done = storage::find_latest_done(db_, root_.id, directory);
  upload_ = storage::find_latest_upload(db_, root_.id, directory);
  const bool continues = upload_ && upload_->is_control == is_control && upload_->overrides == root_.overrides &&
                         upload_->manifest == manifest && upload_->metadata == root_.metadata &&
                         upload_->done == done && now_ - upload_->last_arrival < settings_.settle_time;
  if (!continues) {
    upload_ = {.root = root_.id,
               .directory = directory,
               .overrides = root_.overrides,
               .manifest = manifest,
               .metadata = root_.metadata,
               .done = done,
               .first_arrival = now_,
               .last_arrival = now_,
               .first_run = last_run_ + 1,
               .last_run = last_run_,
               .is_control = is_control};
    upload_->id = storage::save_upload(db_, *upload_);
  }
  upload_->last_arrival = now_;
  return upload_->id;
}

void Recorder::close_upload() {
  if (upload_) storage::save_upload(db_, *upload_);
  upload_.reset();
}

// Removes the effects of the file's previous version, except its runs.
void Recorder::retract_artifact(storage::DirectoryId directory, const storage::Artifact& artifact) {
  storage::deactivate_manifests(db_, artifact.id);
  for (const auto upload : storage::delete_members(db_, directory, artifact.name))
    storage::mark_bad_files_stale(db_, upload);
  if (is_bad(artifact.status)) storage::mark_bad_files_stale(db_, artifact.upload);
}

bool Recorder::add_file(const ParsedFile& parsed_file, const std::function<std::int64_t()>& compute_current_hash) {
  const ArtifactContent& file_content = parsed_file.contents.front();
  const storage::DirectoryId directory = get_directory_id(parsed_file.directory);
  const auto known = storage::find_artifact(db_, directory, parsed_file.name);
  const auto create_artifact_row = [&](const ArtifactContent& content, const std::string& name) {
    storage::Artifact row{.name = name,
                          .stat_hash = parsed_file.stat_hash,
                          .overrides_hash = root_.compute_overrides_hash(),
                          .status = content.status,
                          .arrived = now_,
                          .after_run = last_run_};
    if (!content.reason.empty()) row.reason = content.reason;
    if (!is_bad(content.status)) return row;
    row.upload = get_upload_id(join_path(parsed_file.directory, content.directory), false);
    storage::mark_bad_files_stale(db_, row.upload);
    return row;
  };
  if (known) {
    if (root_.has_read(known->stat_hash, known->overrides_hash, parsed_file.stat_hash)) return false;
    if (root_.has_read(known->stat_hash, known->overrides_hash, compute_current_hash())) return false;
    // A retry with the same error keeps its arrival time, so that the file does not move to a later build.
    if (known->stat_hash == 0 && is_bad(file_content.status) && known->reason == file_content.reason) {
      storage::Artifact same = *known;
      same.stat_hash = parsed_file.stat_hash;
      if (same.stat_hash != 0) storage::save_artifact(db_, directory, same);
      return false;
    }
    retract_artifact(directory, *known);
  }

  storage::Artifact artifact = create_artifact_row(file_content, parsed_file.name);
  artifact.has_runs =
      std::ranges::any_of(parsed_file.contents, [](const ArtifactContent& part) { return !part.runs.empty(); });
  if (known) {
    artifact.id = known->id;
    artifact.has_runs |= known->has_runs;
  }
  artifact.id = storage::save_artifact(db_, directory, artifact);
  const bool may_repeat = known && known->has_runs &&
                          (root_.overrides == LabelOverrides() || known->overrides_hash == artifact.overrides_hash);
  for (const ArtifactContent& content : parsed_file.contents) {
    add_content(content, join_path(parsed_file.directory, content.directory), artifact.id, may_repeat);
    if (!content.member.empty() && is_bad(content.status)) {
      storage::save_artifact(db_, directory, create_artifact_row(content, parsed_file.name + "/" + content.member));
    }
  }
  return true;
}

void Recorder::add_content(const ArtifactContent& content, const std::string& directory, storage::ArtifactId artifact,
                           bool may_repeat) {
  // Control runs have their candidate's labels.
  if ((content.manifest || content.is_done_marker) && !root_.candidate_upload) {
    close_upload();
    if (content.manifest)
      apply_manifest(
          db_, settings_,
          {.root = root_.id, .artifact = artifact, .directory = directory, .content = *content.manifest, .time = now_});
    if (content.is_done_marker) storage::add_done(db_, root_.id, directory);
  }
  for (const Run& run : content.runs) {
    // A file that was only touched or replaced by a copy adds no run.
    if (may_repeat && storage::has_stored_run(db_, artifact, run)) continue;
    const storage::UploadId upload = get_upload_id(directory, content.is_control);
    runs_.add(++last_run_, artifact, upload, now_, run);
    upload_->last_run = last_run_;
  }
}

void Recorder::remove_file(const std::string& directory, const std::string& name) {
  const storage::DirectoryId id = storage::find_directory(db_, root_.id, directory).id;
  const auto artifact = storage::find_artifact(db_, id, name);
  if (!artifact) return;
  close_upload();
  retract_artifact(id, *artifact);
  storage::mark_artifact_deleted(db_, *artifact);
}

void Recorder::remove_directory(const std::string& directory) {
  const storage::DirectoryId id = storage::find_directory(db_, root_.id, directory).id;
  if (id == storage::DirectoryId::none) return;
  for (const auto& child : storage::load_subdirectories(db_, id)) remove_directory(child.path);
  for (const auto& file : storage::load_known_files(db_, id)) remove_file(directory, file.name);
  storage::detach_directory(db_, id);
  directory_.reset();
}

void Recorder::save_directory_hash(const std::string& directory, std::int64_t stat_hash) {
  storage::set_directory_stat_hash(db_, get_directory_id(directory), stat_hash);
}

void Recorder::finish() {
  close_upload();
  storage::k_last_run.set(db_, last_run_);
}

}  // namespace tidemark
