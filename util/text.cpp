#include "util/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <numeric>

namespace tidemark {
namespace {

constexpr std::string_view k_bom = "\xEF\xBB\xBF";

std::string escape_byte(char byte) { return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte)); }

}  // namespace

std::string_view trim(std::string_view text) {
  if (text.empty() || (is_alphanumeric(text.front()) && is_alphanumeric(text.back()))) return text;
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  for (std::size_t previous_size = 0; previous_size != text.size();) {
    previous_size = text.size();
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    for (const std::string_view space : {"\u00a0", "\u200b"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string_view strip_bom(std::string_view text) {
  while (text.starts_with(k_bom)) text.remove_prefix(k_bom.size());
  return text;
}

bool is_utf16(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return true;
  if (text.size() < 4) return false;
  const auto zero = [&](std::size_t at) { return text[at] == '\0'; };
  return zero(0) == zero(2) && zero(1) == zero(3) && zero(0) != zero(1);
}

std::string to_lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = to_lower(c);
  return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (auto start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const auto end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::optional<double> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  return error == std::errc::result_out_of_range ? std::strtod(std::string(text).c_str(), nullptr) : value;
}

std::string_view truncate_utf8(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80U) --bytes;
  return text.substr(0, bytes);
}

std::string escape_bytes(std::string_view bytes) {
  std::string text;
  while (true) {
    const auto valid = static_cast<std::size_t>(utf8::find_invalid(bytes.begin(), bytes.end()) - bytes.begin());
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    text += escape_byte(bytes[valid]);
    bytes.remove_prefix(valid + 1);
  }
}

std::string unescape_bytes(std::string_view text) {
  if (!text.contains("\\")) return std::string(text);
  std::string bytes;
  while (!text.empty()) {
    unsigned byte = 0;
    if (text.starts_with("\\x") && text.size() >= 4) std::from_chars(text.data() + 2, text.data() + 4, byte, 16);
    const bool escaped = byte >= 0x80;
    bytes += escaped ? static_cast<char>(byte) : text.front();
    text.remove_prefix(escaped ? 4 : 1);
  }
  return bytes;
}

std::string escape_control_characters(std::string_view text) {
  const std::string valid = escape_bytes(text);
  std::string result;
  for (std::size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<unsigned char>(valid[i]);
    if (byte == 0xC2 && static_cast<unsigned char>(valid[i + 1]) < 0xA0) {  // U+0080 to U+009F are controls too.
      result += escape_byte(valid[++i]);
    } else if (byte < 0x20 || byte == 0x7F) {
      result += escape_byte(valid[i]);
    } else {
      result += valid[i];
    }
  }
  return result;
}

std::string format_count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 || noun.ends_with('s') ? "" : "s");
}

std::string format_list(std::span<const std::string> items, std::size_t max_count) {
  if (items.size() <= max_count) return fmt::format("{}", fmt::join(items, ", "));
  return fmt::format("{} and {} more", fmt::join(items.first(max_count), ", "), items.size() - max_count);
}

std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0UZ);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace tidemark
