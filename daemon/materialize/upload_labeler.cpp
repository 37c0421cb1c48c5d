#include "materialize/upload_labeler.h"

#include <algorithm>

#include "storage/job_metadata.h"
#include "storage/runs.h"

namespace tidemark {

const LabeledUpload& UploadLabeler::get_labeled_upload(storage::UploadId upload) {
  const auto [entry, is_new] = known_.try_emplace(upload);
  LabeledUpload& source = entry->second;
  if (is_new) {
    source.upload = storage::load_upload(db_, upload);
    const auto version = storage::load_manifest(db_, source.upload.manifest);
    source.manifest = version.content;
    if (source.upload.metadata != storage::ManifestId::none) {
      source.manifest.metadata =
          override_job_metadata(version.content.metadata, storage::load_job_metadata(db_, source.upload.metadata));
    }
    source.label = labeler_.resolve_label({.directory = source.upload.directory,
                                           .overrides = source.upload.overrides,
                                           .manifest = version.content,
                                           .manifest_directory = version.directory});
    source.label_key = compute_label_key(source.label);
  }
  return source;
}

bool is_settled(const Materializer& materializer, const Build& build) {
  if (materializer.now() - build.last_arrival >= materializer.get_settings().settle_time) return true;
  storage::Database& db = materializer.get_db();
  return std::ranges::all_of(storage::list_uploads_of_build(db, build.id), [&](storage::UploadId id) {
    const auto upload = storage::load_upload(db, id);
    return upload.overrides.ignore_path || upload.is_control ||
           storage::find_latest_done(db, upload.root, upload.directory) > upload.done;
  });
}

}  // namespace tidemark
