#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/details.h"

namespace tidemark {

// Parses the resource types of Lighthouse and WebPageTest. An unknown one is `other`.
ResourceType parse_resource_type(std::string_view word);

// Collects a run's requests and scripts during parsing, and keeps the largest.
class Resources {
 public:
  void add_request(std::string_view url, ResourceType type, std::optional<double> bytes);
  void add_script(std::string_view url, std::optional<double> cpu_ms);
  void add_work(Work group, std::optional<double> ms);

  // Adds the report's own total for `type`. If there are any totals, they replace the sums of the requests.
  void add_total(ResourceType type, std::optional<double> bytes, std::optional<double> requests);

  // Names are relative to `page`.
  Details summarize(std::string_view page);

 private:
  using RawDetails = BasicDetails<std::string_view>;
  RawDetails listed_;
  std::optional<RawDetails> totals_;
};

}  // namespace tidemark
