#pragma once

#include <string>

#include "settings/settings.h"

namespace tidemark {

// Runs until SIGTERM or SIGINT. Throws if it cannot start, or its database can no longer be used.
void run_daemon(const std::string& database, const std::string& drop_directory, const SettingsSource& settings);

}  // namespace tidemark
