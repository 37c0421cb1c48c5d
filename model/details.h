#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tidemark {

enum class ResourceType : std::uint8_t { document, script, stylesheet, image, font, media, other };

constexpr auto get_names(ResourceType /*unused*/) {
  return std::to_array<std::string_view>({"document", "script", "stylesheet", "image", "font", "media", "other"});
}

constexpr std::size_t k_resource_type_count = get_names(ResourceType{}).size();
// The groups of the main thread's work, in Lighthouse's spelling.
enum class Work : std::uint8_t { script, compile, layout, paint, html, garbage, other };

constexpr auto get_names(Work /*unused*/) {
  return std::to_array<std::string_view>({"scriptEvaluation", "scriptParseCompile", "styleLayout",
                                          "paintCompositeRender", "parseHTML", "garbageCollection", "other"});
}

// Milliseconds in each group; all 0 if the run does not record them.
using WorkTimes = std::array<float, get_names(Work{}).size()>;

constexpr std::size_t k_max_request_count = 20;
constexpr std::size_t k_max_script_count = 5;

// The requests and main-thread work of a run, which diagnosis compares. `Name` is a string or an interned NameId.
template <class Name>
struct BasicDetails {
  struct Cost {
    Name name{};
    float amount = 0;
  };

  std::array<float, k_resource_type_count> bytes_by_type{};
  std::array<float, k_resource_type_count> requests_by_type{};
  std::vector<Cost> request_bytes;  // Largest first.
  std::vector<Cost> script_cpu_ms;  // Costliest first.
  Name lcp_element{};
  Name tool_version{};
  Name browser_version{};
  float benchmark_index = 0;  // 0 if not recorded.
  WorkTimes work{};
  Name blocked_urls{};
  float server_wait_ms = 0;  // Set only in typical details; a single run has it as Metric::ttfb.
};

using Details = BasicDetails<std::string>;

enum class NameId : std::int64_t { none };
using InternedDetails = BasicDetails<NameId>;

// Returns `from` with each name passed through `convert`.
template <class To, class From, class Convert>
BasicDetails<To> convert_names(const BasicDetails<From>& from, const Convert& convert) {
  const auto convert_costs = [&](const auto& list) {
    std::vector<typename BasicDetails<To>::Cost> converted;
    converted.reserve(list.size());
    for (const auto& cost : list) converted.push_back({convert(cost.name), cost.amount});
    return converted;
  };
  return {.bytes_by_type = from.bytes_by_type,
          .requests_by_type = from.requests_by_type,
          .request_bytes = convert_costs(from.request_bytes),
          .script_cpu_ms = convert_costs(from.script_cpu_ms),
          .lcp_element = convert(from.lcp_element),
          .tool_version = convert(from.tool_version),
          .browser_version = convert(from.browser_version),
          .benchmark_index = from.benchmark_index,
          .work = from.work,
          .blocked_urls = convert(from.blocked_urls),
          .server_wait_ms = from.server_wait_ms};
}

}  // namespace tidemark
