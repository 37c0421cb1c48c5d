#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/metric.h"
#include "parsers/json.h"
#include "parsers/resources.h"

namespace tidemark {

// The values that tidemark reads from the `audits` of a Lighthouse result. String views point into the document.
struct LighthouseAudits {
  struct ErrorPage {
    std::string_view url;
    double status = 0;
  };

  Metrics metrics;
  std::optional<double> third_party_bytes;
  bool has_metric_audit = false;
  MetricBits errored = 0;  // The core metrics that Lighthouse could not compute.
  NamedMetrics measures;
  std::vector<ErrorPage> error_pages;
  std::string_view lcp_element;
  Resources resources;
};

LighthouseAudits read_lighthouse_audits(json::Value& audits);

}  // namespace tidemark
