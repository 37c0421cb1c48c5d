#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

#include "report/escape.h"
#include "util/enum_names.h"

namespace tidemark {

// An HTML builder. The format string is trusted; every string argument is escaped.
class Html {
 public:
  Html() = default;

  template <class... Args>
  explicit Html(const char* markup, const Args&... args) {
    add(markup, args...);
  }

  template <class... Args>
  Html& add(const char* markup, const Args&... args) {
    fmt::memory_buffer buffer;
    fmt::format_to(fmt::appender(buffer), fmt::runtime(markup), escape_argument(args)...);
    text_.append(buffer.data(), buffer.size());
    return *this;
  }

  Html& operator+=(const Html& more) {
    text_ += more.text_;
    return *this;
  }

  [[nodiscard]] const std::string& str() const { return text_; }
  [[nodiscard]] bool empty() const { return text_.empty(); }

 private:
  template <class T>
  static auto escape_argument(const T& value) {
    if constexpr (std::is_same_v<T, Html>) {
      return std::string_view(value.text_);
    } else if constexpr (NamedEnum<T>) {
      return escape_markup(get_name(value));
    } else if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else {
      return escape_markup(value);
    }
  }

  std::string text_;
};

// The relative path from a page to the site's root.
constexpr std::string_view k_root_prefix;
constexpr std::string_view k_subdirectory_prefix = "../";

// Returns a complete document, with the current time in its footer.
std::string render_html_page(std::string_view title, std::string_view root_prefix, const Html& body);

bool is_equal_except_time(std::string_view page, std::string_view other);

std::string_view get_style_sheet();
std::string_view get_site_script();

// Returns a script with the site's current time, so that no page has to be rewritten only to show its age.
std::string render_timestamp_script();

}  // namespace tidemark
