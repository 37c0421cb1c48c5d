#include "site/plot.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <tuple>

namespace tidemark {

void Extent::add(std::optional<double> value) {
  if (!value) return;
  low = std::min(low, std::max(*value, 0.0));
  high = std::max(high, *value);
}

Axis::Axis(Extent extent, double min_span, double ceiling)
    : low_(std::min(extent.low, extent.high)), high_(extent.high) {
  const double span = std::max({high_ - low_, high_ / 10, min_span});
  const double magnitude = std::pow(10, std::floor(std::log10(span / 4)));
  for (const double factor : {10, 5, 2, 1}) {
    if (span / (factor * magnitude) <= 4) step_ = factor * magnitude;
  }
  high_ = std::min(std::ceil((high_ + span / 20) / step_) * step_, ceiling);
  low_ = std::floor(std::max(std::min(low_ - span / 20, high_ - step_), 0.0) / step_) * step_;
}

long Axis::convert_to_units(double value) const {
  return std::lround(k_box * (std::clamp(value, low_, high_) - low_) / (high_ - low_));
}

std::vector<double> Axis::list_ticks() const {
  std::vector<double> ticks;
  for (int i = 0; low_ + i * step_ < high_ + step_ / 100; ++i) ticks.push_back(low_ + i * step_);
  return ticks;
}

void Line::add(long x, long y) {
  if (x == x_ && y >= min_y_ && y <= max_y_) return;
  min_y_ = x == x_ ? std::min(min_y_, y) : y;
  max_y_ = x == x_ ? std::max(max_y_, y) : y;
  x_ = x;
  fmt::format_to(std::back_inserter(steps_), FMT_COMPILE(" {} {}"), x, y);
}

Html Line::render_path(std::string_view kind) const {
  return steps_.empty() ? Html() : Html(R"(<path class="{}" d="M{}"/>)", kind, steps_);
}

void Bars::add(long left, long right, long top, long bottom) {
  if (left == right) return;
  if (!bars_.empty() &&
      std::tie(bars_.back().right, bars_.back().top, bars_.back().bottom) == std::tie(left, top, bottom)) {
    bars_.back().right = right;
  } else {
    bars_.push_back({left, right, top, bottom});
  }
}

Html Bars::render_path(std::string_view kind) const {
  std::string steps;
  for (const auto& [left, right, top, bottom] : bars_) {
    fmt::format_to(std::back_inserter(steps), FMT_COMPILE("M{} {}H{}"), left, top, right);
    if (top != bottom) fmt::format_to(std::back_inserter(steps), FMT_COMPILE("V{}H{}"), bottom, left);
  }
  return steps.empty() ? Html() : Html(R"(<path class="{}" d="{}"/>)", kind, steps);
}

Html render_scaled_svg(const Html& paths) {
  return Html(R"(<svg viewBox="0 0 {0} {0}" preserveAspectRatio="none">{1}</svg>)", k_box, paths);
}

}  // namespace tidemark
