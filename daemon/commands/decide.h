#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/accept.h"
#include "commands/build_lookup.h"
#include "materialize/materializer.h"
#include "storage/decisions.h"

namespace tidemark {

// The arguments of `exclude` or `accept`.
struct DecisionRequest {
  DecisionKind kind{};
  BuildQuery build;
  std::optional<Time> before;  // An alternative to `build`.
  std::string page;
  std::optional<Metric> metric;
  std::string reason, user;
  bool undo = false;
};

struct DecisionResult {
  std::vector<Build> builds;       // The stored builds that it affects.
  std::size_t decision_count = 0;  // The decisions made or undone.
  std::int64_t excluded_run_count = 0;
  std::vector<AcceptedItem> accepted;
  std::optional<GateResult> result;  // The verdict after an accept.
};

// Saves or removes the decision, materializes its effects, and syncs them to disk.
DecisionResult apply_decision_request(Materializer& materializer, const DecisionRequest& request);

}  // namespace tidemark
