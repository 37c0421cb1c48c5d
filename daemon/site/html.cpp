#include "site/html.h"

#include <fmt/format.h>

#include <algorithm>

#include "util/time.h"

namespace tidemark {

std::string render_html_page(std::string_view title, std::string_view root_prefix, const Html& body) {
  constexpr const char* k_template =
#include "page.inc"
      ;
  return Html(k_template, title, root_prefix, format_time(now()), body).str();
}

bool is_equal_except_time(std::string_view page, std::string_view other) {
  const auto start = page.find(R"(<time id="written">)");
  if (start == std::string_view::npos || page.size() != other.size()) return page == other;
  const auto end = std::min(page.find("</time>", start), page.size());
  return page.substr(0, start) == other.substr(0, start) && page.substr(end) == other.substr(end);
}

std::string_view get_style_sheet() {
  return
#include "style.inc"
      ;
}

std::string_view get_site_script() {
  return
#include "script.inc"
      ;
}

std::string render_timestamp_script() {
  return fmt::format("/* tidemark */\nshowAge({});\n", now().time_since_epoch().count());
}

}  // namespace tidemark
