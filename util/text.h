#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tidemark {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_alphanumeric(char c) { return is_digit(c) || is_upper(c) || is_lower(c); }
constexpr bool is_hex(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }

// Also removes no-break and zero-width spaces, which pasted values may have.
std::string_view trim(std::string_view text);
std::string_view strip_bom(std::string_view text);
bool is_utf16(std::string_view text);
std::string to_lower_case(std::string_view text);

// Returns the non-empty substrings between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// Returns std::nullopt unless all of `text` is a number. One too large for a double is infinite.
std::optional<double> parse_number(std::string_view text);

// Returns at most `bytes` of `text`, without splitting a character.
std::string_view truncate_utf8(std::string_view text, std::size_t bytes);

// File names are bytes, but the database and the output hold UTF-8. These two convert invalid bytes to \xNN and back.
std::string escape_bytes(std::string_view bytes);
std::string unescape_bytes(std::string_view text);

// Escapes control characters, so that uploaded text can neither control a terminal nor forge a log line.
std::string escape_control_characters(std::string_view text);

// "1 build", "2 builds".
std::string format_count(std::int64_t count, std::string_view noun);

// Joins the first `max_count` of `items` with commas, followed by "and 3 more".
std::string format_list(std::span<const std::string> items, std::size_t max_count = 3);

std::size_t compute_edit_distance(std::string_view a, std::string_view b);

template <class Range>
std::string find_nearest(std::string_view word, const Range& candidates) {
  std::string best;
  for (const auto& candidate : candidates) {
    if (best.empty() || compute_edit_distance(word, candidate) < compute_edit_distance(word, best)) best = candidate;
  }
  return best;
}

}  // namespace tidemark
