#include "report/links.h"

#include <fmt/format.h>

#include <cstdint>

#include "model/commit.h"
#include "report/escape.h"
#include "util/hash.h"

namespace tidemark {

std::string get_build_address(const Build& build) { return has_commit(build) ? *build.sha : build.name; }

std::string get_build_path(std::string_view address) { return fmt::format("builds/{}.html", address); }

std::string get_series_path(std::string_view project, std::string_view page, std::string_view lab) {
  return fmt::format("series/{:016x}.html", static_cast<std::uint64_t>(Hash::compute(project, page, lab)));
}

std::string get_chart_id(History history, Metric metric) {
  return fmt::format("{}{}", history == History::scheduled ? "scheduled-" : "", escape_url_path(get_name(metric)));
}

std::string get_chart_path(std::string_view project, std::string_view page, std::string_view lab, History history,
                           Metric metric) {
  return get_series_path(project, page, lab) + '#' + get_chart_id(history, metric);
}

}  // namespace tidemark
