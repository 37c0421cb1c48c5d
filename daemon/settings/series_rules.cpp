#include "settings/series_rules.h"

#include <algorithm>
#include <string_view>
#include <tuple>
#include <vector>

#include "parsers/page_pattern.h"
#include "parsers/url.h"

namespace tidemark {
namespace {

// `name` has been through parse_page_pattern(), which may reorder or fingerprint the parts that a page's name restores.
bool has_exact_name(std::string_view page, std::string_view name) {
  const auto own = parse_page_pattern(page.substr(name.starts_with('/') ? get_path_offset(page) : 0));
  return own == name;
}

auto compute_specificity(const PageSelector& selector) {
  const std::string_view path = std::string_view(selector.page).substr(get_path_offset(selector.page));
  const auto stars = std::ranges::count(path, '*');
  return std::tuple(stars == 0, std::ssize(path) - stars, !selector.project.empty(), !selector.lab.empty(),
                    selector.form_factor.has_value());
}

}  // namespace

bool matches_series(const PageSelector& selector, const Series& series) {
  return (selector.project.empty() || selector.project == series.project) &&
         (selector.lab.empty() || selector.lab == series.lab) &&
         selector.form_factor.value_or(series.form_factor) == series.form_factor &&
         (selector.is_exact ? has_exact_name(series.page, selector.page) : matches_page(selector.page, series.page));
}

IgnoredMetrics get_ignored_metrics(const Series& series, std::span<const PageIgnore> ignores) {
  IgnoredMetrics ignored;
  for (const PageIgnore& rule : ignores) {
    if (!matches_series(rule.pages, series)) continue;
    ignored.whole_page |= rule.metrics.empty();
    ignored.metrics.insert_range(rule.metrics);
  }
  return ignored;
}

SeriesRules get_series_rules(const Series& series, const GateSettings& settings) {
  SeriesRules rules{settings.budgets, get_ignored_metrics(series, settings.ignores)};
  std::vector<const PageBudget*> budgets;
  for (const PageBudget& budget : settings.page_budgets) {
    if (matches_series(budget.pages, series)) budgets.push_back(&budget);
  }
  std::ranges::stable_sort(budgets, {}, [](const PageBudget* budget) { return compute_specificity(budget->pages); });
  for (const Metric metric : settings.all_metrics) {
    for (const PageBudget* budget : budgets) {
      if (budget->limits[metric]) rules.budgets[metric] = budget->limits[metric];
    }
    if (rules.ignored.has(metric)) rules.budgets[metric].reset();
  }
  return rules;
}

}  // namespace tidemark
