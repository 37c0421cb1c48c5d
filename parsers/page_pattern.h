#pragma once

// Page patterns: a URL or a path, in which * stands for anything.

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tidemark {

// Returns the pattern without secrets, as it is stored, or std::nullopt if `typed` is neither a URL nor a path.
std::optional<std::string> parse_page_pattern(std::string_view typed);

// Ignores a trailing slash. A pattern without a query or a flow step matches all of them.
bool matches_page(std::string_view pattern, std::string_view page);

bool matches_any(std::span<const std::string> patterns, std::string_view page);

}  // namespace tidemark
