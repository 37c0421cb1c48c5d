#include "messages/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/commit.h"

namespace tidemark {

std::string format_value(Metric metric, double value) {
  const auto round_value = [](double number) { return std::llround(std::clamp(number, -1e18, 1e18)); };
  if (is_timing(metric)) return std::to_string(round_value(value)) + " ms";
  if (metric == Metric::cls) return fmt::format("{:.3f}", value);
  if (!is_size(metric)) return fmt::format("{:.4g}", value);
  if (std::abs(value) < 1e3) return fmt::format("{} B", round_value(value));
  if (std::abs(value) < 1e4) return fmt::format("{:.1f} kB", value / 1e3);
  if (std::abs(value) < 1e6) return std::to_string(round_value(value / 1e3)) + " kB";
  return fmt::format("{:.2f} MB", value / 1e6);
}

std::string format_change(Metric metric, double from, double to) {
  std::string text = (to < from ? "-" : "+") + format_value(metric, std::abs(to - from));
  constexpr double k_max_shown_ratio = 100;
  if (from > 0 && to < from * k_max_shown_ratio) text += fmt::format(" ({:+.0f}%)", 100 * (to - from) / from);
  return text;
}

std::string format_slowdown_factor(double slowdown_factor) {
  constexpr double k_min_noticeable_factor = 1.25;
  if (slowdown_factor >= k_min_noticeable_factor) return fmt::format("{:.1f} times as slow as usual", slowdown_factor);
  if (slowdown_factor <= 1 / k_min_noticeable_factor)
    return fmt::format("{:.1f} times as fast as usual", 1 / slowdown_factor);
  return "about as fast as usual";
}

std::string_view get_device_name(const Series& series) {
  return series.form_factor == FormFactor::unknown ? "an unknown device" : get_name(series.form_factor);
}

std::string get_short_name(const Build& build) { return has_commit(build) ? shorten_sha(*build.sha) : build.name; }

std::string get_build_title(const Build& build) {
  return fmt::format("{} on {}{}", get_short_name(build), build.branch,
                     build.project == k_default_project ? "" : " of " + build.project);
}

}  // namespace tidemark
