#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "measure/app_detection.h"

namespace tidemark {

enum class CiHost : std::uint8_t { github, gitlab };
constexpr auto get_names(CiHost /*unused*/) { return std::to_array<std::string_view>({"github", "gitlab"}); }

struct InitResult {
  CiHost ci_host{};
  std::string default_branch;
  AppSetup app;
  std::vector<std::string> written_paths, existing_paths;  // Relative to the working directory.
  std::vector<std::string> next_steps;
};

// Writes those of the settings, the Lighthouse CI configuration and the workflow that do not exist. Without `ci_host`,
// it is detected.
InitResult initialize_project(std::optional<CiHost> ci_host);

}  // namespace tidemark
