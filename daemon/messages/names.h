#pragma once

// Formats values and build names.

#include <string>

#include "model/build.h"
#include "model/metric.h"
#include "model/series.h"

namespace tidemark {

// "2400 ms", "0.040", "640 kB"
std::string format_value(Metric metric, double value);

// "+600 ms (+25%)"
std::string format_change(Metric metric, double from, double to);

// "2.1 times as slow as usual"
std::string format_slowdown_factor(double slowdown_factor);

// "phone"
std::string_view get_device_name(const Series& series);

// Returns its short SHA, or else its name.
std::string get_short_name(const Build& build);

// "9fceb02 on main"
std::string get_build_title(const Build& build);

}  // namespace tidemark
