#include "settings/layout.h"

#include <re2/re2.h>

#include <array>

#include "util/error.h"
#include "util/text.h"

namespace tidemark {
namespace {

std::string get_field_pattern(const std::string& field, std::string_view layout) {
  // A branch name may contain slashes. It matches as few components as possible, so a following {sha} must be hex.
  if (field == "branch") return "(?P<branch>.+?)";
  if (field == "sha") return layout.contains("{branch}") ? "(?P<sha>[0-9a-fA-F]{7,64})" : "(?P<sha>[^/]+)";
  if (field == "project" || field == "id") return "(?P<" + field + ">[^/]+)";
  throw Error("{{{}}} is not a field; the nearest is {{{}}}", field,
              find_nearest(field, std::array{"project", "branch", "sha", "id"}));
}

}  // namespace

std::string convert_layout_to_regex(std::string_view layout) {
  std::string pattern;
  for (auto part : split(layout, "/")) {
    pattern += pattern.empty() ? "" : "/";
    while (!part.empty()) {
      std::size_t length = 1;
      if (part.front() == '{') {
        length = part.find('}') + 1;
        if (length == 0) throw Error("a {{ is not closed");
        const std::string field = to_lower_case(trim(part.substr(1, length - 2)));
        if (pattern.contains("<" + field + ">")) throw Error("{{{}}} stands twice", field);
        pattern += get_field_pattern(field, layout);
      } else {
        pattern += part.front() == '*' ? "[^/]*" : re2::RE2::QuoteMeta({part.data(), 1});
      }
      part.remove_prefix(length);
    }
  }
  if (!pattern.contains("(?P<")) throw Error(R"(it names no field; write it like "{{project}}/{{branch}}/{{sha}}")");
  return "^" + pattern + "(?:/|$)";
}

}  // namespace tidemark
