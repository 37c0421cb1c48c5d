#pragma once

#include <cstdint>

#include "model/build.h"
#include "model/series.h"

namespace tidemark::storage {

enum class RootId : std::int64_t { none };
enum class DirectoryId : std::int64_t { none };
enum class ArtifactId : std::int64_t { none };
enum class ManifestId : std::int64_t { none };
enum class UploadId : std::int64_t { none };
enum class LabId : std::int64_t { none };

}  // namespace tidemark::storage
