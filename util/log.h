#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "util/text.h"

namespace tidemark {

// Writes one line to stderr, and ignores write errors.
template <class... Args>
void log(fmt::format_string<Args...> format, Args&&... args) {
  const std::string line =
      "tidemark: " + escape_control_characters(fmt::format(format, std::forward<Args>(args)...)) + "\n";
  std::fputs(line.c_str(), stderr);
}

}  // namespace tidemark
