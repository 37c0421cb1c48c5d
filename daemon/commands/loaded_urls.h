#pragma once

#include <string>
#include <vector>

#include "commands/gate_result.h"

namespace tidemark {

// Returns the URLs of the suspect series exactly as the job loaded them. Secrets are not stored, so they are read from
// the reports; if a report is gone, its URL is omitted.
std::vector<std::string> find_loaded_urls(const Materializer& materializer, const GateResult& result);

}  // namespace tidemark
