#include "labeling/discriminators.h"

#include <map>

#include "util/text.h"

namespace tidemark {

std::set<std::string> find_discriminators(const std::set<std::string_view>& variants) {
  std::map<std::string_view, std::size_t> counts;
  for (const auto variant : variants) {
    const auto components = split(variant, " ");
    for (const auto component : std::set(std::from_range, components)) ++counts[component];
  }
  std::set<std::string> discriminators;
  for (const auto variant : variants) {
    auto components = split(variant, " ");
    std::erase_if(components, [&](auto component) { return counts[component] == variants.size(); });
    if (components.empty()) discriminators.emplace();
    for (const auto component : components) discriminators.emplace(component);
  }
  return discriminators;
}

bool is_random_port(std::string_view component) {
  constexpr double k_first_ephemeral_port = 32768;
  return component.starts_with(':') && parse_number(component.substr(1)) >= k_first_ephemeral_port;
}

std::string select_discriminators(std::string_view stripped_components,
                                  const std::set<std::string, std::less<>>& discriminators) {
  std::string kept;
  for (const auto component : split(stripped_components, " ")) {
    if (discriminators.contains(component)) kept.append(kept.empty() ? "" : " ").append(component);
  }
  return kept;
}

}  // namespace tidemark
