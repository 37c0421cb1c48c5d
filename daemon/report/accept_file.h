#pragma once

#include <optional>
#include <string>

#include "commands/gate_result.h"

namespace tidemark {

struct SuggestedAcceptFile {
  std::string path, text;
};

// Returns an accept file that covers the failures of `result`, or std::nullopt if no file can.
std::optional<SuggestedAcceptFile> suggest_accept_file(const GateResult& result);

}  // namespace tidemark
