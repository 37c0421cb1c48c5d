#pragma once

#include <filesystem>

#include "materialize/materializer.h"
#include "site/output.h"

namespace tidemark {

// Writes the files for remote gates: baseline.db, and verdicts/ with the JSON of each project's latest 100 builds.
void write_gate_files(const Materializer& materializer, const std::filesystem::path& directory,
                      Fingerprints& previous_fingerprints);

}  // namespace tidemark
