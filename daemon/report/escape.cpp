#include "report/escape.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "util/text.h"

namespace tidemark {

std::string escape_markup(std::string_view text) {
  const auto is_plain = [](char c) { return c > '\'' ? c != '<' && c != '>' && c < '\x7f' : c == ' ' || c == '%'; };
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  const std::string safe = escape_control_characters(text);
  std::string escaped;
  for (std::size_t i = 0; i < safe.size(); ++i) {
    const std::string_view rest = std::string_view(safe).substr(i);
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {  // XML cannot represent these two.
      escaped += "\uFFFD";
      i += 2;
    } else if (const auto at = std::string_view("<>&\"'").find(safe[i]); at != std::string_view::npos) {
      escaped += std::array{"&lt;", "&gt;", "&amp;", "&quot;", "&#39;"}.at(at);
    } else {
      escaped += safe[i];
    }
  }
  return escaped;
}

// Only a code span keeps code hosts from linking URLs and @names, so text that holds anything special goes into one.
std::string escape_markdown(std::string_view text) {
  std::string safe = escape_control_characters(text);
  if (safe.find_first_of("\\`*_[]<>&|#@~!$") == std::string::npos && !safe.contains("://") && !safe.contains("www.")) {
    return safe;
  }
  std::string span = "`";
  for (const char c : safe) {
    // Renderers disagree on how these are escaped inside a span, so they are percent-encoded.
    span += c == '`' || c == '|' || c == '<' ? fmt::format("%{:02X}", c) : std::string(1, c);
  }
  return span + "`";
}

std::string escape_url_path(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_plain = is_alphanumeric(c) || std::string_view("/-._~").contains(c);
    escaped += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

std::string escape_csv(std::string_view text) {
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field.find_first_of(",\"\r\n") == std::string::npos ? field : '"' + field + '"';
}

std::string quote_for_shell(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return word + '\'';
}

}  // namespace tidemark
