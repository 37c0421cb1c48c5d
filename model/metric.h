#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "util/enum_names.h"

namespace tidemark {

enum class Metric : std::uint16_t {
  // The core metrics, which every build has values of.
  lcp,
  fcp,
  tbt,
  inp,
  speed_index,
  ttfb,
  cls,
  bytes,
  requests,
  score,
  // The others are stored with each run, and evaluated only if the settings name them.
  document_bytes,
  script_bytes,
  stylesheet_bytes,
  image_bytes,
  font_bytes,
  media_bytes,
  other_bytes,
  third_party_bytes,
  accessibility,
  best_practices,
  seo,
  // From here on each is a User Timing measure. Their numbers hold only in this process, so only names are stored.
  first_measure,
};

constexpr auto get_names(Metric /*unused*/) {
  return std::to_array<std::string_view>({"lcp",
                                          "fcp",
                                          "tbt",
                                          "inp",
                                          "speed_index",
                                          "ttfb",
                                          "cls",
                                          "bytes",
                                          "requests",
                                          "score",
                                          "document_bytes",
                                          "script_bytes",
                                          "stylesheet_bytes",
                                          "image_bytes",
                                          "font_bytes",
                                          "media_bytes",
                                          "other_bytes",
                                          "third_party_bytes",
                                          "accessibility",
                                          "best_practices",
                                          "seo"});
}

// The measure "hero" is the metric "timing.hero".
constexpr std::string_view k_measure_prefix = "timing.";

std::string_view get_name(Metric metric);

template <>
std::optional<Metric> find_by_name<Metric>(std::string_view name);

inline constexpr std::array k_core_metrics = {Metric::lcp,         Metric::fcp,  Metric::tbt, Metric::inp,
                                              Metric::speed_index, Metric::ttfb, Metric::cls, Metric::bytes,
                                              Metric::requests,    Metric::score};

constexpr bool is_core_metric(Metric metric) { return metric <= Metric::score; }
constexpr bool is_timing(Metric metric) { return metric <= Metric::ttfb || metric >= Metric::first_measure; }
constexpr bool is_size(Metric metric) {
  return metric == Metric::bytes || (metric >= Metric::document_bytes && metric <= Metric::third_party_bytes);
}
constexpr bool is_score(Metric metric) {
  return metric == Metric::score || (metric >= Metric::accessibility && metric <= Metric::seo);
}

// Returns true if a slow machine makes the metric worse.
constexpr bool is_cpu_sensitive(Metric metric) { return is_timing(metric) || metric == Metric::score; }

// Multiplying a difference by this makes "worse" positive.
constexpr double get_cost_sign(Metric metric) { return is_score(metric) ? -1 : 1; }

template <class T>
struct PerMetric {
  std::array<T, k_core_metrics.size()> core{};
  std::map<Metric, T> others;

  T& operator[](Metric metric) { return is_core_metric(metric) ? core[std::to_underlying(metric)] : others[metric]; }
  const T& operator[](Metric metric) const {
    return is_core_metric(metric) ? core[std::to_underlying(metric)] : find_other(metric);
  }
  bool operator==(const PerMetric&) const = default;

  // Returns the core metrics, and the non-core metrics that have an entry.
  [[nodiscard]] std::vector<Metric> list_keys() const {
    std::vector<Metric> all(std::from_range, k_core_metrics);
    for (const auto& entry : others) all.push_back(entry.first);
    return all;
  }

 private:
  [[nodiscard]] const T& find_other(Metric metric) const {
    static const T k_absent{};
    const auto found = others.find(metric);
    return found == others.end() ? k_absent : found->second;
  }
};

// A metric that was not measured is empty, never 0.
using Metrics = PerMetric<std::optional<double>>;

// A run's non-core metrics by name. A new one needs no change to the database format.
using NamedMetrics = std::vector<std::pair<std::string, double>>;

// A set of core metrics, one bit for each.
using MetricBits = std::uint32_t;
constexpr MetricBits get_metric_bit(Metric metric) {
  return is_core_metric(metric) ? 1U << std::to_underlying(metric) : 0;
}

// Accepts spellings such as "LCP" and "speed-index". Throws an Error that suggests the nearest metric.
Metric parse_metric(std::string_view name);

// An upper bound for every metric and lab parameter.
constexpr double k_max_metric_value = 1e12;

constexpr bool is_plausible(double value) { return value >= 0 && value < k_max_metric_value; }

}  // namespace tidemark
