#pragma once

#include <string>

#include "model/label.h"
#include "settings/settings.h"
#include "storage/uploads.h"

namespace tidemark {

struct ManifestArrival {
  storage::RootId root{};
  storage::ArtifactId artifact{};
  std::string directory;
  Manifest content;
  Time time;
};

// Activates a new or changed build.json, and applies it to the earlier uploads that lacked one.
void apply_manifest(storage::Database& db, const Settings& settings, const ManifestArrival& arrival);

}  // namespace tidemark
