#include "diagnosis/typical_details.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "stats/descriptive.h"

namespace tidemark {
namespace {

using Cost = InternedDetails::Cost;

template <class Projection>
float compute_median_over(std::span<const InternedDetails> runs, const Projection& projection) {
  thread_local std::vector<double> values;
  values.assign_range(runs | std::views::transform(projection));
  return static_cast<float>(stats::compute_median(values));
}

std::vector<Cost> compute_typical_costs(std::span<const InternedDetails> runs,
                                        std::vector<Cost> InternedDetails::* list) {
  struct Entry {
    NameId name;
    std::size_t run;
    float amount;
  };
  std::vector<Entry> entries;
  std::size_t longest = 0;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const Cost& cost : runs[run].*list) entries.push_back({cost.name, run, cost.amount});
    longest = std::max(longest, (runs[run].*list).size());
  }
  std::ranges::stable_sort(entries, {}, &Entry::name);

  std::vector<Cost> typical;
  std::vector<double> amounts;
  for (auto entry = entries.begin(); entry != entries.end();) {
    const NameId name = entry->name;
    const auto first = std::exchange(entry, std::ranges::upper_bound(entries, name, {}, &Entry::name));
    if (2 * (entry - first) < std::ssize(runs)) continue;  // Its median is 0. Ads produce many such names.
    amounts.assign(runs.size(), 0);
    std::for_each(first, entry, [&](const Entry& each) { amounts[each.run] += each.amount; });
    if (const double amount = stats::compute_median(amounts); amount > 0)
      typical.push_back({name, static_cast<float>(amount)});
  }
  std::ranges::stable_sort(typical, std::greater(), &Cost::amount);
  typical.resize(std::min(typical.size(), longest));
  return typical;
}

NameId find_most_common(std::span<const InternedDetails> runs, NameId InternedDetails::* field) {
  std::vector<NameId> names(std::from_range, runs | std::views::transform(field));
  std::ranges::sort(names);
  return *std::ranges::max_element(names, {}, [&](NameId name) {
    return std::ranges::upper_bound(names, name) - std::ranges::lower_bound(names, name);
  });
}

}  // namespace

InternedDetails compute_typical_details(std::span<const InternedDetails> runs) {
  InternedDetails typical;
  if (runs.empty()) return typical;
  for (std::size_t type = 0; type < k_resource_type_count; ++type) {
    typical.bytes_by_type[type] = compute_median_over(runs, [&](const auto& run) { return run.bytes_by_type[type]; });
    typical.requests_by_type[type] =
        compute_median_over(runs, [&](const auto& run) { return run.requests_by_type[type]; });
  }
  for (std::size_t group = 0; group < typical.work.size(); ++group) {
    typical.work[group] = compute_median_over(runs, [&](const auto& run) { return run.work[group]; });
  }
  typical.request_bytes = compute_typical_costs(runs, &InternedDetails::request_bytes);
  typical.script_cpu_ms = compute_typical_costs(runs, &InternedDetails::script_cpu_ms);
  typical.lcp_element = find_most_common(runs, &InternedDetails::lcp_element);
  typical.blocked_urls = find_most_common(runs, &InternedDetails::blocked_urls);
  typical.tool_version = find_most_common(runs, &InternedDetails::tool_version);
  typical.browser_version = find_most_common(runs, &InternedDetails::browser_version);
  typical.benchmark_index = compute_median_over(runs, &InternedDetails::benchmark_index);
  return typical;
}

}  // namespace tidemark
