#include "model/metric.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "util/error.h"
#include "util/text.h"

namespace tidemark {

namespace {

// The names of the User Timing measures that this process has seen, indexed by their Metric number.
struct Measures {
  std::mutex mutex;
  std::deque<std::string> names;
};

Measures& get_measures() {
  static Measures all;
  return all;
}

constexpr auto k_fixed_names = get_names(Metric{});
static_assert(k_fixed_names.size() == static_cast<std::size_t>(Metric::first_measure));

}  // namespace

std::string_view get_name(Metric metric) {
  const auto number = std::to_underlying(metric);
  if (number < k_fixed_names.size()) return k_fixed_names[number];
  const std::scoped_lock lock(get_measures().mutex);
  return get_measures().names.at(number - k_fixed_names.size());
}

template <>
std::optional<Metric> find_by_name<Metric>(std::string_view name) {
  constexpr std::size_t k_max_measures = 10'000;
  if (const auto* fixed = std::ranges::find(k_fixed_names, name); fixed != k_fixed_names.end())
    return static_cast<Metric>(fixed - k_fixed_names.begin());
  if (!name.starts_with(k_measure_prefix) || name == k_measure_prefix) return std::nullopt;
  const std::scoped_lock lock(get_measures().mutex);
  auto& known = get_measures().names;
  const auto number = static_cast<std::size_t>(std::ranges::find(known, name) - known.begin());
  if (number == k_max_measures) return std::nullopt;
  if (number == known.size()) known.emplace_back(name);
  return static_cast<Metric>(k_fixed_names.size() + number);
}

Metric parse_metric(std::string_view name) {
  if (const auto exact = find_by_name<Metric>(trim(name))) return *exact;
  std::string normalized = to_lower_case(trim(name));
  std::ranges::replace_if(normalized, [](char c) { return c == '-' || c == ' '; }, '_');
  if (const auto metric = find_by_name<Metric>(normalized)) return *metric;
  throw Error("'{}' is not a metric; the nearest is '{}'", truncate_utf8(name, 60),
              find_nearest(normalized, get_names(Metric{})));
}

}  // namespace tidemark
