#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

namespace tidemark {

// An enum whose values have one name in SQL, output and settings. It opts in with a get_names() overload that returns
// the names in the enum's order.
template <class E>
concept NamedEnum = requires(E value) { get_names(value); };

template <NamedEnum E>
constexpr std::string_view get_name(E value) {
  return get_names(value)[std::to_underlying(value)];
}

template <NamedEnum E>
constexpr std::optional<E> find_by_name(std::string_view name) {
  const auto names = get_names(E{});
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<E>(found - names.begin());
}

}  // namespace tidemark
