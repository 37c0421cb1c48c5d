#pragma once

#include <string>

#include "ci/git.h"

namespace tidemark {

// How the web app in the working directory is built and served. The commands run in that directory.
struct AppSetup {
  std::string package_manager;
  std::string bootstrap_command;  // Installs the package manager on a CI runner; empty for npm.
  std::string build_command;      // Installs the dependencies, and builds.
  std::string tidemark_command;
  std::string output_directory;  // Empty if it needs `server_command`.
  std::string server_command, server_url;
};

// Throws an Error if there is no valid package.json.
AppSetup detect_app_setup(const Git& git);

}  // namespace tidemark
