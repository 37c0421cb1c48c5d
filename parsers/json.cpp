#include "parsers/json.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <memory_resource>
#include <new>
#include <string>

#include "util/text.h"

namespace tidemark::json {
namespace {

static_assert(k_padding >= simdjson::SIMDJSON_PADDING);

// The index keeps this capacity between documents, and shrinks again after a huge one.
constexpr std::size_t k_min_capacity = 1UZ << 20U;
constexpr std::size_t k_kept_capacity = 8UZ << 20U;

// One per thread. It owns the index of the last document, and the strings that were decoded from it.
struct Workspace {
  simdjson::dom::parser indexer;
  simdjson::ondemand::parser decoder;
  std::pmr::monotonic_buffer_resource decoded;
};
thread_local Workspace workspace;

const std::uint8_t* cast_to_bytes(const char* text) { return reinterpret_cast<const std::uint8_t*>(text); }

// `quoted` must include its closing quote and be padded. Returns std::nullopt for an invalid escape.
std::optional<std::string_view> decode(std::string_view quoted) {
  if (workspace.decoder.capacity() == 0 && workspace.decoder.allocate(1) != simdjson::SUCCESS) throw std::bad_alloc();
  auto* buffer = static_cast<std::uint8_t*>(workspace.decoded.allocate(quoted.size() + k_padding, 1));
  std::string_view decoded;
  const auto error = workspace.decoder.unescape(cast_to_bytes(quoted.data() + 1), buffer).get(decoded);
  return error == simdjson::SUCCESS ? std::optional(decoded) : std::nullopt;
}

// Lighthouse sometimes cuts text in the middle of an emoji. Such a string loses its surrogates, and nothing else.
std::string_view repair_string(std::string_view quoted) {
  static const re2::RE2 k_surrogate(R"(\\u[dD][89a-fA-F][[:xdigit:]]{2})");
  std::string copy(quoted);
  for (auto at = copy.find('\\'); at != std::string::npos; at = copy.find('\\', at + 2)) {
    if (re2::RE2::FullMatch(copy.substr(at, 6), k_surrogate)) copy.replace(at, 6, "\\ufffd");
  }
  if (const auto decoded = decode(copy.append(k_padding, ' '))) return *decoded;
  throw_bad_syntax(quoted.data());
}

ArtifactError create_truncation_error() { return ArtifactError::create_incomplete("the JSON is cut short"); }

ArtifactError create_trailing_text_error() { return ArtifactError::create_rejected("more text follows the JSON"); }

ArtifactError describe_syntax_error(BadSyntax syntax_error, std::string_view bytes) {
  // Running out of tokens means truncation, unless the text ends in a way that no valid prefix does.
  if (syntax_error.at == nullptr) {
    const char before_last = bytes[bytes.find_last_not_of(" \t\r\n", bytes.size() - 2)];
    if (before_last != ',' && before_last != ':') return create_truncation_error();
    syntax_error.at = &bytes.back();
  }
  return ArtifactError::create_rejected(
      fmt::format("it is not valid JSON near line {}; look for a stray comma, comment or quote",
                  1 + std::count(bytes.data(), syntax_error.at, '\n')));
}

// simdjson's first stage, which also checks the encoding and that every string ends.
Index index_tokens(std::string_view bytes) {
  auto& indexer = workspace.indexer;
  const std::size_t needed = std::max(k_min_capacity, bytes.size());
  const bool has_capacity = indexer.capacity() >= needed && indexer.capacity() <= std::max(k_kept_capacity, needed);
  auto error = has_capacity ? simdjson::SUCCESS : indexer.allocate(needed);
  if (error == simdjson::SUCCESS) {
    error = indexer.implementation->stage1(cast_to_bytes(bytes.data()), bytes.size(), simdjson::stage1_mode::regular);
  }
  switch (error) {
    case simdjson::SUCCESS: {
      const std::uint32_t* first = indexer.implementation->structural_indexes.get();
      return {bytes.data(), first, first + indexer.implementation->n_structural_indexes - 1};
    }
    case simdjson::MEMALLOC:
      throw std::bad_alloc();
    case simdjson::UTF8_ERROR:
      throw ArtifactError::create_rejected("it is not valid UTF-8; save it as UTF-8");
    case simdjson::UNESCAPED_CHARS:
      throw ArtifactError::create_rejected(
          "it is not valid JSON: a string holds a raw line break or control character");
    case simdjson::UNCLOSED_STRING:
      throw create_truncation_error();
    default:
      throw ArtifactError::create_rejected(
          fmt::format("it cannot be read as JSON: {}", simdjson::error_message(error)));
  }
}

}  // namespace

std::string_view get_text(const Value& value) {
  std::string_view token = value.get_first_token().get_text();
  while (!token.empty() && token.back() <= ' ' && token.back() > 0) token.remove_suffix(1);
  if (!token.starts_with('"')) return token == "{" || token == "[" || token == "null" ? "" : token;
  if (!token.contains("\\")) return token.substr(1, token.size() - 2);
  const auto decoded = decode(token);
  return decoded ? *decoded : repair_string(token);
}

std::optional<double> get_number(const Value& value) {
  // A fast path for small integers.
  const std::string_view token = value.get_first_token().get_text();
  std::uint32_t integer = 0;
  const auto [end, error] = std::from_chars(token.begin(), token.end(), integer);
  if (error == std::errc() && end == token.end()) return integer;

  const std::string_view normalized = get_text(value);
  if (const auto parsed = parse_number(normalized)) return parsed;
  if (trim(normalized).empty() || normalized == "true" || normalized == "false") return std::nullopt;
  return std::numeric_limits<double>::quiet_NaN();
}

std::optional<bool> get_flag(const Value& value) {
  const std::string normalized = to_lower_case(trim(get_text(value)));
  if (normalized.empty()) return std::nullopt;
  return normalized == "true" || parse_number(normalized) == 1.0;
}

std::optional<std::size_t> measure_first_document(std::string_view text) {
  if (!text.starts_with('{') && !text.starts_with('[')) return std::nullopt;
  std::size_t depth = 0;
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      i += c == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return i + 1;
    }
  }
  return std::nullopt;
}

void read_document(std::string_view bytes, const std::function<void(Value&)>& visit) {
  if (is_utf16(bytes)) {
    throw ArtifactError::create_rejected("it is UTF-16, as PowerShell's > writes; save it as UTF-8");
  }
  if (std::string_view("\xEF\xBB\xBF").starts_with(bytes)) bytes = {};
  bytes = trim(strip_bom(bytes));
  if (bytes.empty() || bytes.ends_with('\0'))
    throw ArtifactError::create_incomplete("it is empty or not yet written to its end");
  if (bytes.front() != '{' && bytes.front() != '[') {
    throw ArtifactError::create_rejected(
        "it is not JSON: it does not begin with { or [, and no comment or other text may come first");
  }
  if (bytes.back() != (bytes.front() == '{' ? '}' : ']'))
    throw measure_first_document(bytes) < bytes.size() && measure_first_document(bytes) ? create_trailing_text_error()
                                                                                        : create_truncation_error();

  workspace.decoded.release();
  const Index index = index_tokens(bytes);
  try {
    Value root{Token(index)};
    visit(root);
    if (!root.get_last_token().is_last()) throw create_trailing_text_error();
  } catch (const BadSyntax& syntax_error) {
    throw describe_syntax_error(syntax_error, bytes);
  }
}

}  // namespace tidemark::json
