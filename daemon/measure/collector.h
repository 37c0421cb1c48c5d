#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "measure/project.h"
#include "parsers/job_file.h"

namespace tidemark {

struct CollectRequest {
  std::filesystem::path directory;        // The checkout to measure.
  std::vector<std::string> urls;          // Empty for all.
  std::optional<FormFactor> form_factor;  // Unset leaves it to the collect command.
  int run_count = 0;                      // 0 leaves it to Lighthouse CI's configuration.
};

// Runs the collect command, and moves its reports into `report_directory` under unique names. A command that fails is
// logged, and its reports are kept. Throws an Error if it cannot be started.
void collect_reports(const Project& project, const CollectRequest& request,
                     const std::filesystem::path& report_directory);

// Returns the runs and bad files in `report_directory`. Each run has a plausible time, and occurs once.
JobFile parse_reports(const std::filesystem::path& report_directory, const Limits& limits);

// Returns the Lighthouse CI configuration in `directory`, or an empty path.
std::filesystem::path find_lhci_configuration(const std::filesystem::path& directory);

}  // namespace tidemark
