#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/metric.h"
#include "parsers/json.h"
#include "parsers/resources.h"

namespace tidemark {

// One page load of a WebPageTest first view: the view itself, or one of its steps. Text points into the document.
struct WebPageTestLoad {
  bool present = false;
  std::optional<double> result, document_status, date, cpu_requested, cpu_applied, viewport_width;
  std::string_view name, url, document_url, browser, browser_version, lcp_node, lcp_image;
  Metrics metrics;
  NamedMetrics measures;
  Resources resources;
};

// Returns the loads of `view` in order; none if it is empty.
std::vector<WebPageTestLoad> read_webpagetest_view(json::Value& view);

}  // namespace tidemark
