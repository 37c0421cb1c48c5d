#pragma once

// The text of evaluation errors and of next steps. Results are not escaped.

#include <optional>
#include <string>
#include <vector>

#include "commands/gate_result.h"

namespace tidemark {

struct ErrorMessage {
  std::string cause, next_step;
  bool is_allowed = false;
};

std::vector<ErrorMessage> describe_errors(const GateResult& result);

// Returns the next steps for the checks of `result`.
std::vector<std::string> list_advice(const GateResult& result);

// "<path> is rejected: <reason>"
std::string describe(const BadFile& file);

// Describes the base commit, control runs and accept files that were used, if any.
std::optional<std::string> describe_base(const GateResult& result);

// Returns "The snapshot was exported 3 hours ago.", or std::nullopt if the database is not a snapshot.
std::optional<std::string> describe_snapshot(const GateResult& result);

}  // namespace tidemark
