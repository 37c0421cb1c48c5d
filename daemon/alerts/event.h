#pragma once

#include <string>

#include "alerts/alerts.h"

namespace tidemark {

// Returns the JSON that the hook receives on stdin.
std::string format_event(const Alert& alert);
std::string create_sample_event();

}  // namespace tidemark
