#include "parsers/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "parsers/url.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

constexpr double k_hour_ms = 3'600'000;

// Identities are stored, so this list never changes, whatever metrics are added.
constexpr std::array k_identity_metrics = {Metric::lcp,         Metric::fcp,  Metric::tbt, Metric::inp,
                                           Metric::speed_index, Metric::ttfb, Metric::cls, Metric::bytes,
                                           Metric::requests,    Metric::score};

std::int64_t compute_identity(const Run& run, std::string_view sample) {
  Hash identity;
  identity.add(run.lab.tool, run.loaded_url.empty() ? run.url : get_identity_url(run.loaded_url), run.time, sample);
  for (const Metric metric : k_identity_metrics) {
    // As a float, so that a copy which another program wrote with fewer digits is still the same run.
    const auto value = run.metrics[metric];
    identity.add(value ? static_cast<float>(std::clamp(*value, -k_max_metric_value, k_max_metric_value)) + 0.0F
                       : -1.0F);
  }
  return identity.value();
}

std::string_view find_implausibility(Metric metric, double value) {
  if (!std::isfinite(value)) return "not a finite number";
  if (value < 0) return "negative";
  if (is_timing(metric) && value >= k_hour_ms) return "an hour or longer";
  if (value >= k_max_metric_value) return "too large to be real";
  if (value == 0 && (metric == Metric::lcp || metric == Metric::fcp)) return "0, so nothing was painted";
  return {};
}

}  // namespace

void set_page(Run& run, std::string_view url) {
  if (!run.url.empty()) return;
  run.url = clean_url(url);
  run.loaded_url = trim(url);
  run.stripped_components = extract_stripped_components(url);
}

NamedMetrics create_size_metrics(const std::array<float, k_resource_type_count>& bytes) {
  NamedMetrics metrics;
  if (std::ranges::max(bytes) <= 0) return metrics;
  for (std::size_t type = 0; type < bytes.size(); ++type) {
    metrics.emplace_back(get_name(static_cast<Metric>(std::to_underlying(Metric::document_bytes) + type)), bytes[type]);
  }
  return metrics;
}

void add_measure(NamedMetrics& measures, std::string_view name, std::optional<double> ms) {
  constexpr std::size_t k_max_measures = 50;
  constexpr std::size_t k_max_name = 100;
  if (!ms || name.empty() || name.size() > k_max_name || measures.size() == k_max_measures) return;
  std::string metric = std::string(k_measure_prefix) + clean_step_name(name);
  if (!std::ranges::contains(measures, metric, &NamedMetrics::value_type::first))
    measures.emplace_back(std::move(metric), *ms);
}

void finish_run(Run& run, std::string_view sample) {
  for (const Metric metric : k_core_metrics) {
    auto& value = run.metrics[metric];
    if (!value) continue;
    const auto flaw = find_implausibility(metric, *value);
    if (!flaw.empty())
      run.mark_metrics_invalid(get_metric_bit(metric), fmt::format("{} is {}", get_name(metric), flaw));
    if (!std::isfinite(*value)) value.reset();
  }
  run.other_metrics.append_range(create_size_metrics(run.details.bytes_by_type) | std::views::as_rvalue);
  std::erase_if(run.other_metrics, [](const auto& value) { return !is_plausible(value.second); });
  const bool measured = std::ranges::any_of(k_core_metrics, [&](Metric metric) {
    return run.metrics[metric] && metric != Metric::score && metric != Metric::requests;
  });
  if (!measured && run.is_otherwise_clean()) run.mark_invalid(Outcome::failed, "it has no metric values");
  run.identity = compute_identity(run, sample);

  for (auto* value : {&run.lab.latency_ms, &run.lab.down_kbps, &run.lab.up_kbps, &run.lab.cpu_factor}) {
    if (*value && !is_plausible(**value)) value->reset();
  }
}

void number_repeated_steps(std::vector<Run>& steps) {
  std::map<std::pair<std::string, std::string>, int> seen;
  for (Run& run : steps) {
    const int count = ++seen[{run.url, run.step}];
    if (count > 1) run.step += fmt::format("{}#{}", run.step.empty() ? "" : " ", count);
  }
}

}  // namespace tidemark
