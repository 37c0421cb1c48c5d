#pragma once

#include <unordered_map>

#include "labeling/labeler.h"
#include "materialize/materializer.h"
#include "storage/builds.h"
#include "storage/uploads.h"

namespace tidemark {

// An upload with its build.json and its resolved label.
struct LabeledUpload {
  storage::Upload upload;
  Manifest manifest;
  Label label;
  std::int64_t label_key = 0;

  [[nodiscard]] bool is_deferred() const { return !manifest.readable; }
};

// Resolves and caches the labels of uploads.
class UploadLabeler {
 public:
  UploadLabeler(storage::Database& db, const AssignmentSettings& settings) : db_(db), labeler_(settings) {}

  // The result is valid for the lifetime of this object.
  const LabeledUpload& get_labeled_upload(storage::UploadId upload);

 private:
  storage::Database& db_;
  Labeler labeler_;
  std::unordered_map<storage::UploadId, LabeledUpload> known_;
};

// Returns true if no more runs are expected: `drop.settle` has passed, or a `done` marker follows all its runs.
bool is_settled(const Materializer& materializer, const Build& build);

}  // namespace tidemark
