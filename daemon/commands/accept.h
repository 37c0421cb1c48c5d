#pragma once

#include <string>
#include <vector>

#include "commands/gate_result.h"
#include "model/decision.h"

namespace tidemark {

// One item that `accept` creates a waiver for.
struct AcceptedItem {
  Waiver waiver;
  BuildId build{};  // The attempt that showed it.
  std::string page, lab;
  std::optional<storage::CheckRow> check;
};

// Returns the failed and broken checks and the missing or new series of `result` that `decision` covers. Budgets and
// suspect checks cannot be accepted.
std::vector<AcceptedItem> list_acceptable_items(const GateResult& result, const Decision& decision);

}  // namespace tidemark
