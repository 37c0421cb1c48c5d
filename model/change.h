#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/check.h"

namespace tidemark {

enum class Resolution : std::uint8_t { open, fixed, accepted, adopted };

constexpr auto get_names(Resolution /*unused*/) {
  return std::to_array<std::string_view>({"open", "fixed", "accepted", "adopted"});
}

// A level shift on the base branch: a regression or an improvement, according to `direction`.
struct Change {
  Metric metric{};
  Direction direction{};
  Resolution resolution = Resolution::open;
  Time since;
  int build_count = 0;
  double old_level = 0;  // The level before it.
  double size = 0;       // The remaining size. Worse is positive.
  BuildId first_build{}, last_good_build{}, failed_build{}, end_build{};

  [[nodiscard]] double get_new_level() const { return old_level + get_cost_sign(metric) * size; }
  [[nodiscard]] CulpritRange get_culprit_range() const { return {first_build, last_good_build, size}; }

  // Returns a copy that `build_id` has ended with `new_resolution`.
  [[nodiscard]] Change resolve(Resolution new_resolution, BuildId build_id) const {
    Change ended = *this;
    ended.resolution = new_resolution;
    ended.end_build = build_id;
    return ended;
  }
};

}  // namespace tidemark
