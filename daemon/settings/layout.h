#pragma once

#include <string>
#include <string_view>

namespace tidemark {

// Converts `drop.layout` to a regular expression over a directory's path, with a named group for each field. Throws an
// Error if it is invalid.
std::string convert_layout_to_regex(std::string_view layout);

}  // namespace tidemark
