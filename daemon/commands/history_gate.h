#pragma once

#include "commands/gate_result.h"
#include "parsers/history_file.h"

namespace tidemark {

// Evaluates each of `values` by the band of the last `gate.window` values of `history`, all of which count as accepted.
GateResult run_history_check(const PageHistory& history, const Metrics& values, const GateSettings& settings);

}  // namespace tidemark
