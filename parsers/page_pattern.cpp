#include "parsers/page_pattern.h"

#include <algorithm>
#include <unordered_map>

#include "parsers/url.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

// The components of a page name or pattern.
struct PageName {
  std::string path, location;  // Each has a trailing slash. `location` is the origin and the path.
  std::string query, stripped_components, step;

  explicit PageName(std::string_view text) {
    if (const auto bracket = text.find(" ["); bracket != std::string_view::npos) step = text.substr(bracket);
    text.remove_suffix(step.size());
    stripped_components = extract_stripped_components(text);
    const std::string url = clean_url(text);
    path = url.substr(get_path_offset(url));
    // A route in the fragment is as much a path as any.
    for (auto mark = path.find('?'); mark != std::string::npos; mark = path.find('?')) {
      query += path.substr(mark, path.find('#', mark) - mark);
      path.erase(mark, path.find('#', mark) - mark);
    }
    if (!path.ends_with('/')) path += '/';
    location = url.substr(0, get_path_offset(url)) + path;
  }
};

bool matches_glob(std::string_view pattern, std::string_view text) {
  auto star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  for (text.remove_prefix(star);;) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == std::string_view::npos) return text.ends_with(pattern);
    const auto found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found + star);
  }
}

// A pattern may have a port or a token that the page name lacks. Only a different value is a mismatch.
bool do_components_match(std::string_view expected, std::string_view present) {
  const auto get_kind = [](std::string_view part) {
    return part.substr(0, part.starts_with('?') ? part.find('=') : 1);
  };
  const auto parts = split(present, " ");
  return std::ranges::all_of(split(expected, " "), [&](std::string_view part) {
    const auto same_kind = std::ranges::find(parts, get_kind(part), get_kind);
    return same_kind == parts.end() || matches_glob(part, *same_kind);
  });
}

}  // namespace

std::optional<std::string> parse_page_pattern(std::string_view typed) {
  typed = trim(typed);
  if (!typed.starts_with('/') && !typed.starts_with('*') && !typed.contains("://")) return std::nullopt;
  const auto url = typed.substr(0, typed.find(" ["));
  return restore_components(clean_url(url), extract_stripped_components(url)).append(typed.substr(url.size()));
}

bool matches_page(std::string_view pattern, std::string_view page) {
  // Every pattern is matched against every page, and parsing dominates the cost.
  thread_local std::unordered_map<std::int64_t, PageName> names;
  constexpr std::size_t k_max_names = 20'000;
  if (names.size() > k_max_names) names.clear();
  const PageName& expected = names.try_emplace(Hash::compute(pattern), pattern).first->second;
  const PageName& name = names.try_emplace(Hash::compute(page), page).first->second;

  const auto strip_slash = [](std::string_view location) { return location.substr(0, location.size() - 1); };
  const std::string_view location = pattern.starts_with('/') ? name.path : name.location;
  // "https://shop.example*" has no path of its own, so its star must reach over the page's.
  const std::string_view expected_location = strip_slash(expected.location);
  return (matches_glob(expected_location, strip_slash(location)) || matches_glob(expected_location, location)) &&
         (expected.query.empty() || matches_glob(expected.query, name.query)) &&
         (expected.step.empty() || matches_glob(expected.step, name.step)) &&
         do_components_match(expected.stripped_components, name.stripped_components);
}

bool matches_any(std::span<const std::string> patterns, std::string_view page) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches_page(pattern, page); });
}

}  // namespace tidemark
