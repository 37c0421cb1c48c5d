#pragma once

#include <functional>
#include <string>
#include <vector>

#include "measure/project.h"

namespace tidemark {

// Selects an open regression. An empty field matches any.
struct RegressionFilter {
  std::string sha;  // The first commit that was measured as worse.
  std::string page, metric;
};

struct BisectResult {
  std::string page, metric;
  std::string last_good_sha;
  std::vector<std::string> suspect_shas;  // Oldest first. There are several if some could not be built or judged.
  int build_count = 0;
};

// Measures commits in the range of the latest open regression that matches `filter`, as builds of the base branch.
// Throws an Error if there is none, or after calling `publish` if they could not be saved.
BisectResult run_bisection(const Project& project, const RegressionFilter& filter,
                           const std::function<void(const BisectResult&)>& publish);

}  // namespace tidemark
