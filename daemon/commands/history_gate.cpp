#include "commands/history_gate.h"

#include <algorithm>

#include "evaluation/band.h"
#include "messages/reasons.h"

namespace tidemark {
namespace {

Check check_against_window(Metric metric, std::span<const double> window, double value, const GateSettings& settings) {
  std::vector<WindowSample> samples;
  for (const double sample : window) samples.push_back({.value = sample});
  const Band band = compute_window_band(metric, samples, {}, settings);
  Check check{.metric = metric, .value = value, .band = band, .size = band.compute_excess(metric, value)};
  if (band.classify(metric, value) == Direction::better) check.status = Status::improvement;
  if (band.classify(metric, value) == Direction::worse) {
    check.status = Status::fail;
    check.reason_code = ReasonCode::regression;
  }
  return check;
}

}  // namespace

GateResult run_history_check(const PageHistory& history, const Metrics& values, const GateSettings& settings) {
  const FindBuild find_no_build = [none = std::optional<Build>()](BuildId /*unused*/) -> const auto& { return none; };
  GateResult result{.title = "against the history", .status = Status::pass};
  for (const Metric metric : k_core_metrics) {
    if (!values[metric]) continue;
    const std::span<const double> all_values = history.values[metric];
    const auto window = all_values.last(std::min<std::size_t>(all_values.size(), settings.window));
    if (window.size() < k_min_window_size) {
      result.add(errors::ShortHistory{metric, std::ssize(window)});
      continue;
    }
    const Check check = check_against_window(metric, window, *values[metric], settings);
    result.status = std::min(result.status, check.status);
    const std::string reason =
        format_reason({.check = check, .build = {}, .measurement = {}, .find_build = find_no_build});
    result.checks.push_back({.page = history.page,
                             .metric = metric,
                             .status = check.status,
                             .value = check.value,
                             .median = check.band->median,
                             .lower = check.band->get_lower(),
                             .upper = check.band->get_upper(),
                             .reason = reason,
                             .diagnostics = {.summary = reason}});
  }
  sort_checks(result.checks);
  return result;
}

}  // namespace tidemark
