#include "labeling/profile.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace tidemark {
namespace {

// Allows 10% of difference. A value that the report or the profile omits always matches.
bool is_near(std::optional<double> actual, std::optional<double> expected) {
  return !actual || !expected || std::abs(*actual - *expected) <= 0.1 * *expected + 1e-9;
}

// DevTools throttles whole requests, so Lighthouse scales its parameters to match the simulated network.
Lab convert_to_simulated(Lab lab) {
  if (lab.method != "devtools") return lab;
  if (lab.latency_ms) *lab.latency_ms /= 3.75;
  if (lab.down_kbps) *lab.down_kbps /= 0.9;
  if (lab.up_kbps) *lab.up_kbps /= 0.9;
  return lab;
}

bool is_moto_g(const Lab& lab) {
  constexpr std::array k_preset_factors = {3.5, 7.5, 8.0};
  return lab.tool == Tool::webpagetest &&
         (lab.device == k_real_moto_g4 ||
          std::ranges::any_of(k_preset_factors, [&](double factor) { return is_near(lab.cpu_factor, factor); }));
}

std::vector<std::string> list_differences(const Lab& lab, std::optional<double> benchmark_index,
                                          const Profile& profile) {
  std::vector<std::string> found;
  if (profile.form_factor && lab.form_factor != profile.form_factor) {
    found.push_back(
        lab.form_factor == FormFactor::unknown
            ? "the file does not say whether it is a phone or a desktop"
            : fmt::format("it is a {} run, not {}", get_name(lab.form_factor), get_name(*profile.form_factor)));
  }
  if (profile.latency_ms && !lab.latency_ms) {
    found.push_back(fmt::format("the file records no latency (throttling method: {})", lab.method));
  }
  const auto compare = [&](std::string_view quantity, auto actual, auto expected, std::string_view unit) {
    if (!is_near(actual, expected)) {
      found.push_back(fmt::format("{} is {:g}{}, not {:g}{}", quantity, *actual, unit, *expected, unit));
    }
  };
  compare("latency", lab.latency_ms, profile.latency_ms, " ms");
  compare("download speed", lab.down_kbps, profile.down_kbps, " kbps");
  compare("upload speed", lab.up_kbps, profile.up_kbps, " kbps");
  if (!(profile.accepts_moto_g && is_moto_g(lab))) compare("CPU slowdown", lab.cpu_factor, profile.cpu_factor, "x");
  if (benchmark_index && benchmark_index < profile.min_benchmark_index) {
    found.push_back(fmt::format("the runner's benchmark index is {:g}, below min_benchmark_index {:g}",
                                *benchmark_index, *profile.min_benchmark_index));
  }
  return found;
}

}  // namespace

std::optional<std::string> find_profile_mismatch(const Lab& lab, std::optional<double> benchmark_index,
                                                 std::span<const Profile> profiles) {
  const Lab comparable = convert_to_simulated(lab);
  std::optional<std::string> nearest;
  std::pair<bool, std::size_t> min_distance;
  for (const Profile& profile : profiles) {
    const auto found = list_differences(comparable, benchmark_index, profile);
    if (found.empty()) return std::nullopt;
    const bool is_other_form = profile.form_factor.value_or(lab.form_factor) != lab.form_factor;
    if (nearest && std::pair(is_other_form, found.size()) >= min_distance) continue;
    // For another form factor, the remaining differences are implied.
    const auto shown = is_other_form ? 1 : std::ssize(found);
    nearest = fmt::format("{} (profile {})", fmt::join(found.begin(), found.begin() + shown, "; "), profile.name);
    min_distance = {is_other_form, found.size()};
  }
  return nearest;
}

std::string format_lab_name(const Lab& lab, std::string_view runner, std::span<const Profile> profiles) {
  Lab shown = convert_to_simulated(lab);
  // Uses the nearest factor, so that two custom profiles remain two labs.
  double min_distance = k_max_metric_value;
  for (const Profile& profile : profiles) {
    if (!lab.cpu_factor || !profile.cpu_factor || !is_near(lab.cpu_factor, profile.cpu_factor)) continue;
    if (const double distance = std::abs(*lab.cpu_factor - *profile.cpu_factor); distance < min_distance) {
      min_distance = distance;
      shown.cpu_factor = profile.cpu_factor;
    }
  }
  std::string name = fmt::format("{} {} {}", get_name(lab.tool), lab.device, lab.method);
  if (shown.latency_ms) name += fmt::format(" {:.0f}ms", *shown.latency_ms);
  if (shown.down_kbps) name += fmt::format(" {:.0f}", *shown.down_kbps);
  if (shown.down_kbps) name += shown.up_kbps ? fmt::format("/{:.0f}kbps", *shown.up_kbps) : "kbps";
  if (shown.cpu_factor) name += fmt::format(" {:g}x", *shown.cpu_factor);
  if (!lab.conditions.empty()) name += " " + lab.conditions;
  if (!runner.empty()) name += fmt::format(" on {}", runner);
  return name;
}

}  // namespace tidemark
