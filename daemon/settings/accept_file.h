#pragma once

#include <string>
#include <string_view>

#include "model/accept_file.h"

namespace tidemark {

// Throws an Error that names `path` and the line.
AcceptFile parse_accept_file(std::string_view text, const std::string& path);

}  // namespace tidemark
