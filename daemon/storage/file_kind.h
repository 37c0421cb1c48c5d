#pragma once

#include <filesystem>

#include "storage/database.h"

namespace tidemark::storage {

enum class FileKind {
  none,      // Missing or empty.
  foreign,   // Not tidemark's.
  live,      // A database that tidemark has written to.
  backup,    // Written by `export`, and not opened since.
  snapshot,  // Written by `export --baseline` of any version.
};

// Neither modifies the file nor creates one beside it.
FileKind detect_file_kind(const std::filesystem::path& path);

}  // namespace tidemark::storage
