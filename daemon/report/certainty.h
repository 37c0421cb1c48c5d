#pragma once

// Describes the confidence of a verdict. Results are not escaped.

#include <optional>
#include <string>
#include <vector>

#include "commands/gate_result.h"

namespace tidemark {

// Returns one line on the confidence and the machine's speed, or std::nullopt for a build without checks.
std::optional<std::string> describe_certainty(const GateResult& result);

// Returns a line for each page that has one run far from the others.
std::vector<std::string> describe_outliers(const GateResult& result);

}  // namespace tidemark
