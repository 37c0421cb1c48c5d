#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "ingest/recorder.h"
#include "labeling/labeler.h"

namespace tidemark {

// Returns the build.json of `directory`, or std::nullopt if it is missing or invalid.
std::optional<Manifest> read_manifest_file(const std::string& directory);

// Predicts the labels of files in the drop directory from the file system, before they are ingested.
class DirectoryLabeler {
 public:
  DirectoryLabeler(const Root& root, const AssignmentSettings& settings) : root_(root), labeler_(settings) {}

  // The result is valid until the next call.
  const Label& get_label(const std::string& directory);

  // Returns true if `directory` belongs to one build, and false if further builds may arrive in it.
  bool is_build_directory(const std::string& directory);

 private:
  const std::optional<Manifest>& get_manifest(std::string_view directory);

  const Root& root_;
  Labeler labeler_;
  std::map<std::string, std::optional<Manifest>, std::less<>> manifests_;
  std::optional<std::pair<std::string, Label>> last_;
};

}  // namespace tidemark
