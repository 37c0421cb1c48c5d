#pragma once

#include <optional>
#include <vector>

#include "model/run.h"
#include "parsers/artifact_error.h"

namespace tidemark {

// What the formats have found in one document. An error is deferred until the document is known to be complete.
struct ParseResult {
  std::vector<Run> runs;
  std::optional<ArtifactError> first_error;
  bool has_report = false;  // True even if the report has no run.

  template <class Action>
  void capture_error(const Action& action) {
    try {
      action();
    } catch (const ArtifactError& cause) {
      if (!first_error) first_error = cause;
    }
  }
};

}  // namespace tidemark
