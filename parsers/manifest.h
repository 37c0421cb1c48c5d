#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/label.h"

namespace tidemark {

constexpr std::string_view k_manifest_name = "build.json";
constexpr std::string_view k_done_name = "done";

// Limits the number of ancestors and the length of their SHAs to what is stored.
JobMetadata truncate_job_metadata(JobMetadata metadata);

// Returns the text of a build.json. Empty fields are omitted.
std::string serialize_manifest(const Manifest& manifest);

// Throws ArtifactError if `bytes` is invalid. It must be followed by json::k_padding readable bytes.
Manifest parse_manifest(std::string_view bytes, std::size_t max_label_bytes);

}  // namespace tidemark
