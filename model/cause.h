#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/check.h"

namespace tidemark {

// A difference between two builds that may explain a change of a metric.
struct Cause {
  enum class Kind : std::uint8_t {
    file_bytes,
    type_bytes,
    type_requests,
    script_time,
    work,
    server_wait,
    lcp_element,
    tool_version,
    browser_version,
    blocked_urls,
  };

  Kind kind{};
  std::string name;                     // A file, resource type or work group; or the new element or version.
  std::string old_name;                 // The previous element or version.
  double old_value = 0, new_value = 0;  // 0 for a file that was or is absent.
  double weight = 0;                    // Estimated cost in milliseconds; negative for a saving, and 0 if unknown.
};

// The details of a check that is not a plain pass.
struct CheckDiagnostics {
  ReasonCode reason_code = ReasonCode::none;
  std::string summary;    // The reason without its causes.
  double size = 0;        // How much worse it is than its base commit,
  double size_bound = 0;  // and the upper confidence bound of that.
  std::optional<double> exceeded_budget;
  std::vector<Cause> causes;
  std::string redirect;
  double allowed = 0;
  std::vector<std::string> culprit_shas;  // The commits that opened the regressions for which a base build fails.
  std::vector<SideEffect> side_effects;
};

}  // namespace tidemark
