#pragma once

#include <string>
#include <vector>

#include "model/metric.h"

namespace tidemark {

// One page's values, oldest first.
struct PageHistory {
  std::string page;
  PerMetric<std::vector<double>> values;
};

// Reads {metric: [values]}, which gives one page named "", or {page: {metric: [values]}}. Throws Error.
std::vector<PageHistory> parse_history(std::string text);

}  // namespace tidemark
