#include "materialize/bad_files.h"

#include <algorithm>
#include <set>

#include "materialize/upload_labeler.h"
#include "model/commit.h"
#include "storage/bad_files.h"
#include "storage/runs.h"
#include "util/files.h"
#include "util/hash.h"

namespace tidemark {
namespace {

constexpr std::int64_t k_directory_owner_key = 0;  // The owner key of a directory, which any build can be below.

std::int64_t compute_label_owner_key(const auto& labeled, std::int64_t label_key) {
  if (!has_commit(labeled)) return label_key;
  const HistoryId history = HistoryId::create(labeled);
  return Hash::compute(history.project, history.kind, history.branch, shorten_sha(*labeled.sha));
}

BuildId find_owner(storage::Database& db, const storage::BadArtifact& file, const LabeledUpload& source) {
  const auto [before, after] = storage::find_builds_around(db, source.label_key, file.after_run);
  if (before && after) {
    const bool is_earlier_ones =
        before->last_run > file.after_run || file.arrived - before->last_arrival < after->first_arrival - file.arrived;
    return is_earlier_ones ? before->id : after->id;
  }
  if (before || after) return before ? before->id : after->id;

  // A re-run that produced no build must still invalidate the commit's last attempt.
  BuildId last = BuildId::none;
  if (!has_commit(source.label)) return last;
  for (const Build& attempt : storage::load_builds_of_commit(db, *source.label.sha)) {
    const bool is_same = HistoryId::create(attempt) == HistoryId::create(source.label);
    if (is_same && !attempt.is_from_snapshot && attempt.first_arrival <= file.arrived) last = attempt.id;
  }
  return last;
}

// An HTML report hides no run if its JSON was read.
bool has_valid_json_sibling(storage::Database& db, const storage::BadArtifact& file, const LabeledUpload& source) {
  const auto name = get_json_sibling_name(get_base_name(file.path));
  const auto sibling =
      name ? storage::find_artifact(db, storage::find_directory(db, source.upload.root, get_parent_path(file.path)).id,
                                    *name)
           : std::nullopt;
  return sibling && sibling->status == ArtifactStatus::ingested && sibling->has_runs;
}

void find_owners(storage::Database& db, const storage::BadArtifact& file, const LabeledUpload& source,
                 std::set<storage::OwnedBadFile>& owned) {
  if (file.path != source.upload.directory) {
    const BuildId owner = has_valid_json_sibling(db, file, source) ? BuildId::none : find_owner(db, file, source);
    owned.insert({compute_label_owner_key(source.label, source.label_key), owner, file});
    return;
  }
  // A directory that cannot be listed may hide more runs of any build below it.
  owned.insert({k_directory_owner_key, find_owner(db, file, source), file});
  for (const auto& upload : storage::load_uploads_within(db, source.upload.root, file.path)) {
    for (const BuildId build : storage::list_builds_of_upload(db, upload.id))
      owned.insert({k_directory_owner_key, build, file});
  }
}

}  // namespace

std::int64_t compute_owner_key(const Build& build) { return compute_label_owner_key(build, build.label_key); }

void match_bad_files(storage::Database& db, const AssignmentSettings& settings, DirtySet& dirty) {
  const auto stale = storage::take_stale_uploads(db);
  if (stale.empty() && (dirty.bad_file_owner_keys.empty() || !storage::has_bad_files(db))) return;

  UploadLabeler upload_labeler(db, settings);
  std::set<storage::OwnedBadFile> old_files;
  std::set<storage::BadArtifact> files;
  for (const storage::UploadId upload : stale) {
    std::ranges::move(storage::load_bad_files_of_upload(db, upload), std::inserter(old_files, old_files.end()));
    std::ranges::move(storage::load_bad_artifacts(db, upload), std::inserter(files, files.end()));
    dirty.bad_file_owner_keys.insert(
        compute_label_owner_key(upload_labeler.get_labeled_upload(upload).label,
                                upload_labeler.get_labeled_upload(upload).label_key));  // Rechecks HTML siblings.
  }
  dirty.bad_file_owner_keys.insert(k_directory_owner_key);
  for (const std::int64_t owner_key : dirty.bad_file_owner_keys) {
    for (const auto& owned : storage::load_bad_files_of_owner(db, owner_key)) {
      if (stale.contains(owned.artifact.upload)) continue;
      old_files.insert(owned);
      files.insert(owned.artifact);
    }
  }
  std::set<storage::OwnedBadFile> new_files;
  for (const auto& file : files) find_owners(db, file, upload_labeler.get_labeled_upload(file.upload), new_files);

  const auto apply = [&](const auto& files_to_apply, const auto& excluded_files, const auto& change) {
    for (const storage::OwnedBadFile& file : files_to_apply) {
      if (excluded_files.contains(file)) continue;
      change(db, file);
      if (const auto build = storage::find_build(db, file.build)) dirty.mark(*build);
    }
  };
  apply(old_files, new_files, storage::delete_bad_file);
  apply(new_files, old_files, storage::add_bad_file);
}

}  // namespace tidemark
