#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace tidemark {

enum class ArtifactStatus : std::uint8_t { ingested, ignored, incomplete, rejected };

constexpr auto get_names(ArtifactStatus /*unused*/) {
  return std::to_array<std::string_view>({"ingested", "ignored", "incomplete", "rejected"});
}

// Returns true if a file with this status prevents a complete evaluation of its build.
constexpr bool is_bad(ArtifactStatus status) { return status >= ArtifactStatus::incomplete; }

// A file, archive member or directory that is incomplete or rejected.
struct BadFile {
  std::string path;
  ArtifactStatus status{};
  std::string reason;
};

}  // namespace tidemark
