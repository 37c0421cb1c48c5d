#pragma once

// Paths on the site, relative to its root. They do not change when the database is recomputed.

#include <string>
#include <string_view>

#include "model/build.h"
#include "model/metric.h"

namespace tidemark {

// Returns its SHA, or else its name.
std::string get_build_address(const Build& build);

std::string get_build_path(std::string_view address);
inline std::string get_build_path(const Build& build) { return get_build_path(get_build_address(build)); }
std::string get_series_path(std::string_view project, std::string_view page, std::string_view lab);

// Returns the element id of a metric's chart. A branch uses the charts of its base.
std::string get_chart_id(History history, Metric metric);
std::string get_chart_path(std::string_view project, std::string_view page, std::string_view lab, History history,
                           Metric metric);

}  // namespace tidemark
