#pragma once

// The geometry of charts. Shapes use integer units of a box that is scaled to the page. Text and marks are positioned
// by percentages, so that they are not distorted on a phone.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "site/html.h"

namespace tidemark {

constexpr int k_box = 1000;

inline double convert_to_percent(long units) { return static_cast<double>(units) / (k_box / 100.0); }

// The values that must fit a drawing.
struct Extent {
  double low = 1e300, high = 0;

  void add(std::optional<double> value);
};

// Round ticks around an extent, never below 0 or above the `ceiling`.
class Axis {
 public:
  Axis(Extent extent, double min_span, double ceiling = 1e300);

  // Returns the distance from the low end, clamped to the box.
  [[nodiscard]] long convert_to_units(double value) const;
  [[nodiscard]] long compute_y(double value) const { return k_box - convert_to_units(value); }
  [[nodiscard]] bool contains(double value) const { return value >= low_ && value <= high_; }
  [[nodiscard]] std::vector<double> list_ticks() const;

 private:
  double low_, high_, step_ = 1;
};

// A line through points from left to right. Where many share an x, it keeps those that widen their range.
class Line {
 public:
  void add(long x, long y);
  [[nodiscard]] Html render_path(std::string_view kind) const;

 private:
  std::string steps_;
  long x_ = -1, min_y_ = 0, max_y_ = 0;
};

// Rectangles side by side. Equal neighbours become one.
class Bars {
 public:
  void add(long left, long right, long top, long bottom);
  [[nodiscard]] Html render_path(std::string_view kind) const;

 private:
  struct Bar {
    long left, right, top, bottom;
  };
  std::vector<Bar> bars_;
};

// Wraps `paths` in the scaled box.
Html render_scaled_svg(const Html& paths);

}  // namespace tidemark
