#pragma once

#include <functional>
#include <string>

#include "ci/checkout.h"
#include "commands/gate_result.h"
#include "commands/ingest_synchronizer.h"

namespace tidemark {

struct GateRequest {
  std::string target;  // A SHA, a build name or a directory.
  JobOptions options;
  ExitCodePolicy exit_code_policy;
  bool wait = false;
  Duration timeout{};
  std::string control_directory;          // Runs of the base commit from the same job; may be empty.
  std::optional<FormFactor> form_factor;  // Restricts the verdict to one job of a matrix.
};

struct GateProgress {
  ReadProgress on_reading;
  std::function<void(const GateResult&)> on_waiting;
};

// Returns write access if this user has it, and otherwise read access.
storage::Access get_gate_access(const std::string& database);

// Ingests pending files, and returns the stored verdict. With `request.wait`, polls until the build has settled.
GateResult run_gate(Materializer& materializer, const GateRequest& request, const GateProgress& progress);

}  // namespace tidemark
