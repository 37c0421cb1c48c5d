#include "ingest/manifests.h"

#include <algorithm>

#include "storage/bad_files.h"
#include "storage/runs.h"

namespace tidemark {
namespace {

// Returns the `uploads` of the previous manifest that arrived after its build had settled. They belong to the next
// build, whose build.json was uploaded last. If they have settled too, they were a re-run, and none is returned.
std::vector<storage::Upload> select_next_build_uploads(storage::Database& db, const Settings& settings, Time now,
                                                       std::vector<storage::Upload> uploads) {
  std::size_t first = 0;
  Time last_arrival;
  DoneNumber last_done = 0;
  for (std::size_t i = 0; i < uploads.size(); ++i) {
    if (uploads[i].first_arrival - last_arrival >= settings.settle_time || uploads[i].done > last_done) first = i;
    last_arrival = std::max(last_arrival, uploads[i].last_arrival);
    last_done = std::max(last_done, uploads[i].done);
  }
  if (first == 0 || now - last_arrival >= std::max(settings.settle_time, settings.assignment.build_gap)) return {};
  const storage::Upload& last = uploads.back();
  if (storage::find_latest_done(db, last.root, last.directory) > last.done) return {};
  uploads.erase(uploads.begin(), uploads.begin() + static_cast<std::ptrdiff_t>(first));
  return uploads;
}

}  // namespace

void apply_manifest(storage::Database& db, const Settings& settings, const ManifestArrival& arrival) {
  const auto previous = storage::load_last_readable_manifest(db, arrival.root, arrival.directory);
  const auto same = previous.content == arrival.content ? previous.id : storage::ManifestId::none;
  const auto id =
      storage::activate_manifest(db, arrival.root, arrival.artifact, {same, arrival.directory, arrival.content});

  std::vector<storage::Upload> affected_uploads;
  std::vector<storage::Upload> of_previous;
  for (const auto& upload : storage::load_uploads_within(db, arrival.root, arrival.directory)) {
    if (upload.manifest == id) continue;
    const auto old_manifest = storage::load_manifest(db, upload.manifest);
    const bool had_none =
        old_manifest.id == storage::ManifestId::none || old_manifest.directory.size() < arrival.directory.size();
    if (had_none || (old_manifest.directory == arrival.directory && !old_manifest.content.readable)) {
      affected_uploads.push_back(upload);
    } else if (old_manifest.id == previous.id) {
      of_previous.push_back(upload);
    }
  }
  affected_uploads.append_range(select_next_build_uploads(db, settings, arrival.time, of_previous));
  for (auto& upload : affected_uploads) {
    upload.manifest = id;
    storage::save_upload(db, upload);
    storage::mark_upload_stale(db, upload.id);
    storage::mark_bad_files_stale(db, upload.id);
  }
}

}  // namespace tidemark
