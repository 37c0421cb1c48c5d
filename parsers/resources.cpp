#include "parsers/resources.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "model/metric.h"
#include "parsers/url.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

float convert_amount(std::optional<double> number) {
  return is_plausible(number.value_or(-1)) ? static_cast<float>(*number) : 0;
}

template <class Cost>
void keep_largest(std::vector<Cost>& costs, std::size_t count) {
  const auto end = costs.begin() + static_cast<std::ptrdiff_t>(std::min(count, costs.size()));
  const auto is_ordered_before = [](const Cost& a, const Cost& b) {
    return a.amount != b.amount ? a.amount > b.amount : a.name < b.name;
  };
  std::ranges::nth_element(costs, end, is_ordered_before);
  costs.erase(end, costs.end());
  std::ranges::sort(costs, is_ordered_before);
}

}  // namespace

ResourceType parse_resource_type(std::string_view word) {
  using enum ResourceType;
  const auto is = [&](std::string_view name) { return std::ranges::equal(word, name, {}, to_lower); };
  static constexpr auto k_names = get_names(ResourceType{});
  if (const auto* name = std::ranges::find_if(k_names, is); name != k_names.end())
    return static_cast<ResourceType>(name - k_names.begin());
  if (is("html")) return document;
  if (is("js")) return script;
  if (is("css")) return stylesheet;
  return is("video") ? media : other;
}

void Resources::add_request(std::string_view url, ResourceType type, std::optional<double> bytes) {
  if (!is_http_url(url)) return;
  listed_.request_bytes.push_back({url, convert_amount(bytes)});
  listed_.bytes_by_type[std::to_underlying(type)] += convert_amount(bytes);
  listed_.requests_by_type[std::to_underlying(type)] += 1;
}

void Resources::add_script(std::string_view url, std::optional<double> cpu_ms) {
  if (is_http_url(url)) listed_.script_cpu_ms.push_back({url, convert_amount(cpu_ms)});
}

void Resources::add_work(Work group, std::optional<double> ms) {
  listed_.work[std::to_underlying(group)] += convert_amount(ms);
}

void Resources::add_total(ResourceType type, std::optional<double> bytes, std::optional<double> requests) {
  if (!totals_) totals_.emplace();
  totals_->bytes_by_type[std::to_underlying(type)] += convert_amount(bytes);
  totals_->requests_by_type[std::to_underlying(type)] += convert_amount(requests);
}

Details Resources::summarize(std::string_view page) {
  keep_largest(listed_.request_bytes, k_max_request_count);
  keep_largest(listed_.script_cpu_ms, k_max_script_count);
  if (totals_) {
    listed_.bytes_by_type = totals_->bytes_by_type;
    listed_.requests_by_type = totals_->requests_by_type;
  }
  // The runs of a page load mostly the same URLs, and scanning a URL for secrets is slow.
  thread_local std::unordered_map<std::int64_t, std::string> names;
  constexpr std::size_t k_max_names = 2000;
  if (names.size() > k_max_names) names.clear();
  const std::string_view origin = page.substr(0, get_path_offset(page));
  return convert_names<std::string>(listed_, [&](std::string_view url) {
    if (url.empty()) return std::string();
    const auto [entry, is_new] = names.try_emplace(Hash::compute(origin, url));
    if (is_new) entry->second = get_resource_name(url, page);
    return entry->second;
  });
}

}  // namespace tidemark
