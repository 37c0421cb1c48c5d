#include "diagnosis/causes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "evaluation/slowdown.h"
#include "parsers/url.h"
#include "stats/descriptive.h"
#include "util/text.h"

namespace tidemark {
namespace {

using Costs = std::vector<Details::Cost>;

constexpr double k_bytes_per_ms = 200;  // 1.6 Mbps.
constexpr std::size_t k_max_causes = 5;

// A change is reported only if it exceeds both the absolute `amount` and the relative `fraction`.
struct Threshold {
  double amount, fraction;
};
constexpr Threshold k_bytes_threshold{3'000, 0.05};
constexpr Threshold k_requests_threshold{1, 0.10};
constexpr Threshold k_cpu_threshold{50, 0.25};
constexpr Threshold k_work_threshold{50, 0.5};
constexpr Threshold k_server_threshold{100, 0.25};

// Returns the median of `before` if `current` is outside their interquartile range by more than `threshold`.
std::optional<double> find_median_if_changed(double current, std::vector<double> before, Threshold threshold) {
  const double median = stats::compute_median(before);
  const double margin = std::max(threshold.amount, threshold.fraction * median);
  if (current >= stats::compute_percentile(before, 0.75) + margin ||
      current <= stats::compute_percentile(before, 0.25) - margin)
    return median;
  return std::nullopt;
}

template <class Projection>
std::vector<double> collect_values(std::span<const Details> builds, const Projection& projection) {
  return {std::from_range, builds | std::views::transform(projection)};
}

bool is_version_or_hash(std::string_view word) {
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(word, is_digit));
  if (digits == word.size() || (word.starts_with('v') && digits > 0 && digits + 1 == word.size())) return true;
  if (word.size() < 6) return false;
  const bool digits_only_trail = std::ranges::all_of(word.substr(word.size() - digits), is_digit);
  return std::ranges::all_of(word, is_hex) || !digits_only_trail ||
         (word.size() >= 8 && std::ranges::count_if(word.substr(1), is_upper) >= 2);
}

// Vite ends a name with a hyphen and eight characters of base64url, which may hold more hyphens, and no digit.
std::string strip_vite_hash(std::string_view path) {
  constexpr std::size_t k_length = 8;
  const auto dot = path.find('.', path.rfind('/') + 1);
  if (dot == std::string_view::npos || dot <= k_length + 1 || path[dot - k_length - 1] != '-') return std::string(path);
  const auto hash = path.substr(dot - k_length, k_length);
  const bool is_hash = std::ranges::all_of(hash, [](char c) { return is_alphanumeric(c) || c == '-' || c == '_'; }) &&
                       std::ranges::any_of(hash, is_upper);
  return is_hash ? std::string(path.substr(0, dot - k_length - 1)).append(path.substr(dot)) : std::string(path);
}

// One file across the builds being compared.
struct FileHistory {
  std::string name;
  double current = 0;
  std::vector<double> before;
};

std::map<std::string, FileHistory> align_files(const Details& current, std::span<const Details> before,
                                               Costs Details::* list) {
  std::map<std::string, FileHistory> files;
  const auto get_file = [&](const Details::Cost& cost) -> FileHistory& {
    return files.try_emplace(get_stable_name(cost.name), FileHistory{cost.name, 0, std::vector<double>(before.size())})
        .first->second;
  };
  for (const auto& cost : current.*list) get_file(cost).current += cost.amount;
  for (std::size_t build = 0; build < before.size(); ++build) {
    for (const auto& cost : before[build].*list) get_file(cost).before[build] += cost.amount;
  }
  return files;
}

// Returns the size below which a file may be missing from `costs` only because the list is truncated.
double get_list_cutoff(const Costs& costs, std::size_t capacity) {
  return costs.size() < capacity ? 0 : costs.back().amount;
}

// A fast path: returns true if the lists have the same names and nearly the same amounts.
bool are_alike(const Costs& some, const Costs& others, Threshold threshold) {
  double difference = 0;
  return std::ranges::equal(some, others, [&](const auto& one, const auto& other) {
    return one.name == other.name && (difference += std::abs(one.amount - other.amount)) < threshold.amount;
  });
}

void compare_requests(const Details& current, std::span<const Details> before, std::vector<Cause>& causes) {
  const auto is_alike = [&](const Details& build) {
    return are_alike(current.request_bytes, build.request_bytes, k_bytes_threshold);
  };
  if (std::ranges::all_of(before, is_alike)) return;
  const double cutoff = std::max(get_list_cutoff(current.request_bytes, k_max_request_count),
                                 get_list_cutoff(before.back().request_bytes, k_max_request_count));
  for (const auto& [key, file] : align_files(current, before, &Details::request_bytes)) {
    const auto median = find_median_if_changed(file.current, file.before, k_bytes_threshold);
    if (!median || (std::min(file.current, *median) == 0 && std::max(file.current, *median) <= 1.5 * cutoff)) continue;
    causes.push_back({.kind = Cause::Kind::file_bytes,
                      .name = file.name,
                      .old_value = *median,
                      .new_value = file.current,
                      .weight = (file.current - *median) / k_bytes_per_ms});
  }
}

// A script whose time rose only by the machine's `slowdown_factor` is not a cause.
void compare_scripts(const Details& current, std::span<const Details> before, double slowdown_factor,
                     std::vector<Cause>& causes) {
  const double cutoff = std::max(get_list_cutoff(current.script_cpu_ms, k_max_script_count),
                                 get_list_cutoff(before.back().script_cpu_ms, k_max_script_count));
  for (const auto& [key, file] : align_files(current, before, &Details::script_cpu_ms)) {
    const auto median = find_median_if_changed(file.current, file.before, k_cpu_threshold);
    const double time = file.current / slowdown_factor;
    if (!median || !find_median_if_changed(time, file.before, k_cpu_threshold) ||
        (time > *median) != (file.current > *median))
      continue;
    // Lighthouse omits scripts under 50 ms, so one near that limit appears only in some runs.
    if (std::min(file.current, *median) == 0 && std::max(file.current, *median) <= std::max(100.0, 1.5 * cutoff))
      continue;
    causes.push_back({.kind = Cause::Kind::script_time,
                      .name = file.name,
                      .old_value = *median,
                      .new_value = file.current,
                      .weight = file.current - *median});
  }
}

void compare_types(const Details& current, std::span<const Details> before, std::vector<Cause>& causes) {
  for (std::size_t type = 0; type < k_resource_type_count; ++type) {
    const std::string name(get_name(static_cast<ResourceType>(type)));
    const double bytes = current.bytes_by_type[type];
    const double requests = current.requests_by_type[type];
    const auto earlier_bytes = collect_values(before, [&](const Details& build) { return build.bytes_by_type[type]; });
    const auto earlier_requests =
        collect_values(before, [&](const Details& build) { return build.requests_by_type[type]; });
    if (const auto median = find_median_if_changed(bytes, earlier_bytes, k_bytes_threshold)) {
      // The factor 0.9 ranks it below a single file that accounts for the whole change.
      causes.push_back({.kind = Cause::Kind::type_bytes,
                        .name = name,
                        .old_value = *median,
                        .new_value = bytes,
                        .weight = 0.9 * (bytes - *median) / k_bytes_per_ms});
    }
    if (const auto median = find_median_if_changed(requests, earlier_requests, k_requests_threshold)) {
      causes.push_back({.kind = Cause::Kind::type_requests,
                        .name = name,
                        .old_value = *median,
                        .new_value = requests,
                        .weight = requests - *median});
    }
  }
}

// Returns the machine's slowdown factor against `before`: a low percentile of the work groups' and the benchmark's
// ratios.
double estimate_slowdown_factor(const Details& current, std::span<const Details> before) {
  std::vector<double> ratios;
  const auto add = [&](double time, std::vector<double> median) {
    if (time > 0 && stats::compute_median(median) > 0) ratios.push_back(time / stats::compute_median(median));
  };
  for (const Work kind : k_slowdown_groups) {
    const auto group = std::to_underlying(kind);
    add(current.work[group], collect_values(before, [&](const Details& build) { return build.work[group]; }));
  }
  const auto get_benchmark_time = [](const Details& build) {
    return build.benchmark_index > 0 ? 1 / build.benchmark_index : 0;
  };
  add(get_benchmark_time(current), collect_values(before, get_benchmark_time));
  return ratios.empty() ? 1 : stats::compute_percentile(ratios, 0.35);
}

void compare_work(const Details& current, std::span<const Details> before, double slowdown_factor,
                  std::vector<Cause>& causes) {
  for (const Work kind : {Work::script, Work::layout, Work::paint, Work::html}) {
    const auto group = std::to_underlying(kind);
    const auto earlier = collect_values(before, [&](const Details& build) { return build.work[group]; });
    const double time = current.work[group] / slowdown_factor;
    const auto median = find_median_if_changed(time, earlier, k_work_threshold);
    const bool is_named = kind == Work::script && std::ranges::contains(causes, Cause::Kind::script_time, &Cause::kind);
    if (median > 0 && time > 0 && !is_named)
      causes.push_back({.kind = Cause::Kind::work,
                        .name = std::string(get_name(kind)),
                        .old_value = *median,
                        .new_value = time,
                        .weight = time - *median});
  }
  const auto median = find_median_if_changed(current.server_wait_ms, collect_values(before, &Details::server_wait_ms),
                                             k_server_threshold);
  if (median > 0 && current.server_wait_ms > 0)
    causes.push_back({.kind = Cause::Kind::server_wait,
                      .old_value = *median,
                      .new_value = current.server_wait_ms,
                      .weight = current.server_wait_ms - *median});
}

void compare_labs(const Details& current, std::span<const Details> before, std::vector<Cause>& causes) {
  const auto compare = [&](std::string Details::* field, Cause::Kind kind) {
    const std::string& last = before.back().*field;
    if ((current.*field).empty() || last.empty() || std::ranges::contains(before, current.*field, field)) return;
    causes.push_back({.kind = kind, .name = current.*field, .old_name = last});
  };
  compare(&Details::tool_version, Cause::Kind::tool_version);
  compare(&Details::browser_version, Cause::Kind::browser_version);
  compare(&Details::lcp_element, Cause::Kind::lcp_element);
  if (current.blocked_urls != before.back().blocked_urls)
    causes.push_back(
        {.kind = Cause::Kind::blocked_urls, .name = current.blocked_urls, .old_name = before.back().blocked_urls});
}

bool can_affect(Cause::Kind kind, Metric metric) {
  if (kind == Cause::Kind::server_wait)
    return is_cpu_sensitive(metric) && metric != Metric::tbt && metric != Metric::inp;
  if (kind == Cause::Kind::script_time || kind == Cause::Kind::work) {
    return (is_cpu_sensitive(metric) && metric != Metric::ttfb) || metric == Metric::cls;
  }
  return kind != Cause::Kind::lcp_element || metric == Metric::lcp || metric == Metric::cls;
}

}  // namespace

std::string get_stable_name(std::string_view name) {
  const auto path_at = get_path_offset(name);
  std::string stable(name.substr(0, path_at));
  const std::string path = strip_vite_hash(name.substr(path_at));
  for (const auto directory : split(path, "/")) {
    char separator = '/';
    for (const auto word : split(directory, ".-_~@")) {
      if (!is_version_or_hash(word)) stable.append(1, std::exchange(separator, '.')).append(word);
    }
  }
  return stable;
}

std::vector<Cause> find_causes(const Details& current, std::span<const Details> before) {
  std::vector<Cause> causes;
  if (before.empty()) return causes;
  const double slowdown_factor = estimate_slowdown_factor(current, before);
  compare_labs(current, before, causes);
  compare_requests(current, before, causes);
  compare_scripts(current, before, slowdown_factor, causes);
  compare_work(current, before, slowdown_factor, causes);
  compare_types(current, before, causes);
  std::ranges::stable_sort(causes, std::greater(), [](const Cause& cause) { return std::abs(cause.weight); });
  return causes;
}

std::vector<Cause> select_causes(const Check& check, std::span<const Cause> causes) {
  const double direction = check.status == Status::improvement ? -1 : 1;
  std::vector<Cause> selected;
  for (const Cause& cause : causes) {
    // A cause with weight 0 is always included, because its cost is unknown.
    const bool is_within_limit = selected.size() < k_max_causes || cause.weight == 0;
    if (is_within_limit && cause.weight * direction >= 0 && can_affect(cause.kind, check.metric))
      selected.push_back(cause);
  }
  return selected;
}

}  // namespace tidemark
