#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "materialize/materializer.h"
#include "storage/queries.h"

namespace tidemark {

// A budget that matches no value, and so can never fail.
struct UnusedBudget {
  std::string page;              // Empty for a budget of all pages.
  std::optional<Metric> metric;  // Unset if the pattern matches no page.
};

// Considers the series of the base branch and those of `checks`.
std::vector<UnusedBudget> find_unused_budgets(storage::Database& db, const GateSettings& settings,
                                              std::span<const storage::CheckRow> checks = {});

}  // namespace tidemark
