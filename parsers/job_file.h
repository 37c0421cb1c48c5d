#pragma once

// A job file is the facts of one attempt as gzipped JSON: its labels and its parsed runs, with no secret and no report.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/artifact.h"
#include "model/label.h"
#include "model/run.h"

namespace tidemark {

constexpr std::string_view k_job_file_extension = ".tidemark.json.gz";

struct JobFile {
  std::optional<Manifest> manifest;  // Without one, the runs have the labels of the file's directory.
  std::vector<Run> runs;
  std::vector<Run> control_runs;
  std::vector<BadFile> bad_files;  // The reports that could not be read.
};

// Returns the name without its extension, or std::nullopt if `name` is not that of a job file, compressed or not.
std::optional<std::string_view> get_job_file_stem(std::string_view name);

// Returns the compressed bytes.
std::string serialize_job_file(const JobFile& job_file);

// `text` is decompressed, and followed by json::k_padding readable bytes. Throws ArtifactError if it is invalid.
JobFile parse_job_file(std::string_view text, std::size_t max_label_bytes);

}  // namespace tidemark
