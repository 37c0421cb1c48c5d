#include "messages/reasons.h"

#include <fmt/ranges.h>

#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "messages/names.h"
#include "model/commit.h"
#include "util/text.h"

namespace tidemark {
namespace {

std::string describe_file(const Cause& cause) {
  const std::string change = format_value(Metric::bytes, std::abs(cause.new_value - cause.old_value));
  if (cause.old_value == 0) return fmt::format("{} is new ({})", cause.name, change);
  if (cause.new_value == 0) return fmt::format("{} is gone ({})", cause.name, change);
  return fmt::format("{} {} by {} to {}", cause.name, cause.new_value > cause.old_value ? "grew" : "shrank", change,
                     format_value(Metric::bytes, cause.new_value));
}

std::string_view describe_work(std::string_view group) {
  if (group == get_name(Work::script)) return "running scripts";
  if (group == get_name(Work::layout)) return "style and layout";
  return group == get_name(Work::paint) ? "painting" : "parsing HTML";
}

// Describes the estimate that decided the check, where it differs from the band's.
std::string describe_estimate(const Check& check) {
  const EffectEstimate& estimate = *check.estimate;
  const std::string effect = format_change(check.metric, 0, get_cost_sign(check.metric) * estimate.effect);
  if (check.uses_controls)
    return fmt::format("{} from the control runs ({:.1f} standard errors)", effect, estimate.z_score);
  if (!is_cpu_sensitive(check.metric))
    return fmt::format("{} from the base's runs ({:.1f} standard errors)", effect, estimate.z_score);
  return fmt::format("{} from the base's runs on a machine {} ({:.1f} standard errors)", effect,
                     format_slowdown_factor(estimate.slowdown_factor), estimate.z_score);
}

std::string describe_fault(const Check& check, const Measurement& measurement) {
  const std::string runs = format_count(measurement.count_all_runs(), "run");
  switch (check.reason_code) {
    case ReasonCode::runs_failed:
      return fmt::format("{} of {} failed or timed out: {}", measurement.failed_run_count + measurement.timeout_count,
                         runs, measurement.first_failure_reason);
    case ReasonCode::timed_out:
      return fmt::format("over a quarter of the runs timed out, and so has their P75; in this look, {} of {}",
                         measurement.timeout_count, runs);
    case ReasonCode::too_few_runs:
      return fmt::format("{}, fewer than gate.min_runs", format_count(std::ssize(measurement.runs), "clean run"));
    case ReasonCode::redirected:
      return (measurement.leaves_site ? "the page leaves its site, and redirects to " : "the page now redirects to ") +
             measurement.redirect;
    case ReasonCode::may_be_empty:
      return "its bytes and LCP both fell by more than half, so the page may be empty";
    default:
      return fmt::format("{} is no longer measured", get_name(check.metric));
  }
}

std::string get_build_name(const CheckContext& context, BuildId id) {
  const auto& build = context.find_build(id);
  return build ? get_short_name(*build) : "an earlier build";
}

// "494879e", or with `shows_sizes`, "494879e (+100 kB), bdfd195 (+300 kB)".
std::string describe_steps(const CheckContext& context, std::span<const CulpritRange> steps, bool shows_sizes) {
  const Metric metric = context.check.metric;
  std::vector<std::string> names;
  for (const CulpritRange& step : steps) {
    std::string& name = names.emplace_back(get_build_name(context, step.first_build));
    if (shows_sizes) name += fmt::format(" ({})", format_change(metric, 0, get_cost_sign(metric) * step.size));
  }
  return format_list(names, 5);
}

std::string describe_culprits(const CheckContext& context) {
  return describe_steps(context, context.check.culprits, context.check.culprits.size() > 1);
}

// Whether `effect` says about the same as the distance from the band's median.
bool is_near_band_excess(const Check& check, double effect) {
  return std::abs(effect / check.band->compute_excess(check.metric, *check.value) - 1) < 0.25;
}

// Returns the clause that qualifies the check's difference, or "".
std::string describe_qualifier(const CheckContext& context) {
  const Check& check = context.check;
  if (check.reason_code == ReasonCode::may_be_fixed)
    return fmt::format("so the regression since {} may be fixed", describe_culprits(context));
  if (check.status == Status::suspect) return "but that may be noise";
  switch (check.reason_code) {
    case ReasonCode::unmeasured_base:
      return fmt::format("but its base commit has no measurement of the page, so a commit after {} may be the cause",
                         get_build_name(context, check.reference_builds.front()));
    case ReasonCode::no_reference:
      return "but the base branch has had no usable run of the page for too long to tell";
    case ReasonCode::inconclusive:
      return "but the runs are too few or too noisy to tell";
    case ReasonCode::cleared_by_controls:
      return "but the control runs moved with it, so the lab has changed";
    case ReasonCode::base_unsettled:
      return fmt::format("but {} on the base branch may be just as slow: measure that again",
                         describe_culprits(context));
    case ReasonCode::machine_too_slow:
      return "but the machine was too busy to tell";
    case ReasonCode::new_tools:
      return "but the tool or the browser has changed, and nothing shows that the page has";
    case ReasonCode::noise:
      return "which is noise";
    case ReasonCode::creep:
      return "it has crept up build by build (gate.creep_percent)" +
             (check.contributors.empty() ? "" : ", most in " + describe_steps(context, check.contributors, true));
    case ReasonCode::accepted:
      return "accepted as the new level";
    case ReasonCode::adopted:
      return "adopted as the new level";
    case ReasonCode::gives_back_gain:
      return "it gives back a gain that was not confirmed yet";
    default:
      break;
  }
  if (check.status == Status::inherited) {
    return check.culprits.empty() ? "as on the base branch"
                                  : "as on the base branch since " + describe_culprits(context);
  }
  const bool is_own_step = check.culprits.size() == 1 && check.culprits[0].first_build == context.build.id;
  if (!check.culprits.empty() && !is_own_step) return "since " + describe_culprits(context);
  const bool has_slow_base = !context.build.is_base() && check.reason_code == ReasonCode::regression && check.band &&
                             !is_near_band_excess(check, check.size) && !check.estimate;
  return has_slow_base ? format_change(check.metric, 0, get_cost_sign(check.metric) * check.size) + " from its base"
                       : "";
}

// Describes the commit range of the latest step.
std::string describe_range(const CheckContext& context) {
  const Check& check = context.check;
  const bool has_culprit = !check.culprits.empty();
  const auto& good =
      context.find_build(has_culprit ? check.culprits.back().last_good_build : check.reference_builds.front());
  if (!good || !good->sha) return {};
  const auto bad =
      has_culprit ? context.find_build(check.culprits.back().first_build).value_or(Build()).sha : context.build.sha;
  if (!bad) return {};
  if (is_same_commit(*good->sha, *bad)) return "the same commit passed before";
  return fmt::format("commits {}..{}", shorten_sha(*good->sha), shorten_sha(*bad));
}

}  // namespace

std::string describe(const Cause& cause) {
  const auto describe_change = [&](std::string_view quantity) {
    return fmt::format("{} changed from {} to {}", quantity, cause.old_name, cause.name);
  };
  switch (cause.kind) {
    case Cause::Kind::file_bytes:
      return describe_file(cause);
    case Cause::Kind::type_bytes:
      return fmt::format("{} bytes {}", cause.name, format_change(Metric::bytes, cause.old_value, cause.new_value));
    case Cause::Kind::type_requests:
      return fmt::format("{} requests {:+g}", cause.name, cause.new_value - cause.old_value);
    case Cause::Kind::script_time:
      return fmt::format("{} takes {:.0f} ms {} CPU time", cause.name, std::abs(cause.new_value - cause.old_value),
                         cause.new_value > cause.old_value ? "more" : "less");
    case Cause::Kind::work:
      return fmt::format("{} takes {:.0f} ms {}", describe_work(cause.name),
                         std::abs(cause.new_value - cause.old_value),
                         cause.new_value > cause.old_value ? "more" : "less");
    case Cause::Kind::server_wait:
      return fmt::format("the server answers {:.0f} ms {}", std::abs(cause.new_value - cause.old_value),
                         cause.new_value > cause.old_value ? "later" : "sooner");
    case Cause::Kind::lcp_element:
      return describe_change("the LCP element");
    case Cause::Kind::tool_version:
      return describe_change("the tool version");
    case Cause::Kind::blocked_urls:
      return fmt::format("the blocked URLs changed from {} to {}", cause.old_name.empty() ? "none" : cause.old_name,
                         cause.name.empty() ? "none" : cause.name);
    case Cause::Kind::browser_version:
      return describe_change("the browser");
  }
  return {};
}

std::string describe(std::span<const Cause> causes) {
  std::string text;
  for (const Cause& cause : causes) text.append(text.empty() ? "" : "; ").append(describe(cause));
  return text;
}

std::string format_reason(const CheckContext& context) {
  const Check& check = context.check;
  if (!check.value)
    return describe_fault(check, context.measurement) + (check.status == Status::pass ? ", which was accepted" : "");

  std::vector<std::string> parts;
  if (check.exceeded_budget) {
    parts.push_back(fmt::format("{} the budget of {}", is_score(check.metric) ? "under" : "over",
                                format_value(check.metric, *check.exceeded_budget)));
  }
  const bool is_outside = check.band && check.band->classify(check.metric, *check.value) != Direction::inside;
  const bool has_moved = is_outside || !check.culprits.empty() ||
                         (check.estimate && check.status <= Status::improvement && !check.exceeded_budget);
  if (has_moved && check.band)
    parts.push_back(format_change(check.metric, check.band->median, *check.value) + " from the median");
  // The estimate of a plain step would only repeat it.
  const bool is_plain = check.estimate && check.status != Status::suspect && is_outside &&
                        is_near_band_excess(check, check.estimate->effect);
  if (check.estimate && has_moved && (!is_plain || check.uses_controls)) parts.push_back(describe_estimate(check));
  if (check.attempt_count > 1) parts.push_back(fmt::format("over {} looks", check.attempt_count));
  if (auto qualifier = describe_qualifier(context); !qualifier.empty()) parts.push_back(std::move(qualifier));

  std::string reason = fmt::format("{}", fmt::join(parts, ", "));
  if (!context.causes.empty()) reason.append(": ").append(describe(context.causes));
  if (const auto range = has_moved && check.reason_code != ReasonCode::noise ? describe_range(context) : "";
      !range.empty())
    reason.append(" (").append(range) += ')';
  return reason;
}

}  // namespace tidemark
