#include "commands/unused_budgets.h"

#include <algorithm>
#include <map>
#include <set>

#include "settings/series_rules.h"
#include "storage/series_summaries.h"

namespace tidemark {

std::vector<UnusedBudget> find_unused_budgets(storage::Database& db, const GateSettings& settings,
                                              std::span<const storage::CheckRow> checks) {
  std::vector<UnusedBudget> unused;
  const auto has_limit = [&](Metric metric) { return settings.budgets[metric].has_value(); };
  if (settings.page_budgets.empty() && std::ranges::none_of(settings.all_metrics, has_limit)) return unused;

  std::map<SeriesId, std::set<Metric>> measured = storage::load_measured_metrics(db);
  for (const auto& check : checks) measured[check.series].insert(check.metric);
  if (measured.empty()) return unused;
  std::vector<Series> all_series;
  all_series.reserve(measured.size());
  for (const auto& entry : measured) all_series.push_back(storage::load_series(db, entry.first));

  const auto check_budget = [&](const PageSelector& pages, const Metrics& limits) {
    std::set<Metric> measured_metrics;
    bool has_match = false;
    for (const Series& series : all_series) {
      if (!pages.page.empty() && !matches_series(pages, series)) continue;
      has_match = true;
      measured_metrics.insert_range(measured[series.id]);
    }
    if (!has_match) unused.push_back({pages.page});
    for (const Metric metric : settings.all_metrics) {
      if (has_match && limits[metric] && !measured_metrics.contains(metric)) unused.push_back({pages.page, metric});
    }
  };
  check_budget({}, settings.budgets);
  for (const PageBudget& budget : settings.page_budgets) check_budget(budget.pages, budget.limits);
  return unused;
}

}  // namespace tidemark
