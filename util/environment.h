#pragma once

#include <cstdlib>
#include <string>

namespace tidemark {

// Returns "" if the variable is not set.
inline std::string get_environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace tidemark
