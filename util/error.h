#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace tidemark {

// Ends a command with exit code 2. The message names the object, the cause and the next step. A bad dropped file is
// never an Error: it is recorded, and ingest continues.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

inline std::string describe_errno(int code = errno) { return std::generic_category().message(code); }

}  // namespace tidemark
