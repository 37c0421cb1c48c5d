#include "report/certainty.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "evaluation/parameters.h"
#include "messages/names.h"

namespace tidemark {
namespace {

std::string describe_failure(const GateResult& result) {
  std::optional<double> z_score;
  for (const auto& check : result.checks) {
    if (check.status != Status::fail || check.diagnostics.reason_code == ReasonCode::none) continue;
    if (!check.z_score) return fmt::format("Sure: {} is worse than its noise can explain", get_name(check.metric));
    z_score = std::max(z_score, check.z_score);
  }
  return z_score ? fmt::format("Sure by {:.1f} standard errors, with the machine's part taken out", *z_score)
                 : "A budget makes no allowance for noise";
}

}  // namespace

std::optional<std::string> describe_certainty(const GateResult& result) {
  if (!result.build || result.checks.empty()) return std::nullopt;
  const auto has = [&](const auto& test) { return std::ranges::any_of(result.checks, test); };
  std::string line = "No check is worse than noise";
  if (result.checks.front().status == Status::fail) {
    line = describe_failure(result);
  } else if (has([](auto& check) { return check.diagnostics.reason_code == ReasonCode::machine_too_slow; })) {
    line = "Not sure: the machine was too busy to tell";
  } else if (has([](auto& check) { return check.status == Status::suspect; })) {
    line = fmt::format("Not sure yet: look {} of at most {}", result.attempt_count, k_max_attempts);
  } else if (result.status == Status::broken || !has([](auto& check) { return check.upper.has_value(); })) {
    return std::nullopt;
  }
  if (result.slowdown_factor) line += "; the machine was " + format_slowdown_factor(*result.slowdown_factor);
  return line + '.';
}

std::vector<std::string> describe_outliers(const GateResult& result) {
  constexpr std::size_t k_max_lines = 5;
  std::vector<std::string> lines;
  std::set<SeriesId> shown;
  for (const auto& check : result.checks) {
    if (!check.upper || !check.run_median || lines.size() == k_max_lines) continue;
    const double worst = is_score(check.metric) ? *check.run_min : *check.run_max;
    const bool is_outlier =
        std::abs(worst - *check.run_median) > std::max(*check.upper - *check.lower, *check.run_median / 2);
    if (!is_outlier || !shown.insert(check.series).second) continue;
    lines.push_back(fmt::format("a wild run of {}: {} {}, where the middle run has {}", check.page,
                                get_name(check.metric), format_value(check.metric, worst),
                                format_value(check.metric, *check.run_median)));
  }
  return lines;
}

}  // namespace tidemark
