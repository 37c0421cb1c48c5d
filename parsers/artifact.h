#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/run.h"
#include "parsers/artifact_error.h"
#include "parsers/manifest.h"
#include "parsers/stream.h"

namespace tidemark {

struct Limits {
  std::uint64_t report_bytes = 256'000'000;  // Once unpacked.
  std::uint64_t archive_bytes = 8'000'000'000;
  std::uint64_t archive_members = 100'000;
  std::uint64_t container_layers = 3;
  std::uint64_t directory_depth = 32;
  std::uint64_t label_bytes = 8'000;
};

// The result of parsing one file or one archive member.
struct ArtifactContent {
  std::string member;     // Its path in the archive, or "" for the dropped file itself.
  std::string directory;  // Its logical directory, relative to that of the dropped file.
  ArtifactStatus status = ArtifactStatus::ingested;
  std::string reason;
  std::vector<Run> runs;
  bool is_control = false;  // The runs are of the base commit.
  std::optional<Manifest> manifest;
  bool is_done_marker = false;
};

// The dropped file, followed by the archive members that are not ignored, in order of application: manifests, results,
// `done` markers.
using ArtifactContents = std::vector<ArtifactContent>;

// Each returns true if a scan must read a file, or enter a directory, of this name.
bool is_candidate_file(std::string_view name);
bool is_candidate_directory(std::string_view name);

bool is_archive_name(std::string_view name);

// Returns the name of the JSON report that Lighthouse writes beside the HTML report `name`, or std::nullopt if `name`
// is not HTML.
std::optional<std::string> get_json_sibling_name(std::string_view name);

// The reason of an ingested archive that also contains other files. Retention never deletes such an archive.
constexpr std::string_view k_has_other_files_reason = "it also holds files that are no results";

// Reports invalid content in the result's `status`. Throws only for a failure of `stream` or of allocation.
ArtifactContents parse_artifact(Stream& stream, std::string_view name, const Limits& limits);

// Returns the result for a file that could not be read because of `cause`.
ArtifactContents create_error_contents(std::string_view name, const ArtifactError& cause);

}  // namespace tidemark
