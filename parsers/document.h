#pragma once

#include <string_view>
#include <vector>

#include "model/run.h"

namespace tidemark {

// Returns true if `head` starts a trace, a DevTools log or a HAR. Those can be huge, and contain no results.
bool is_trace_or_har(std::string_view head);

// Returns the runs of one JSON or HTML document, in any supported wrapper. Throws ArtifactError if it has none.
std::vector<Run> parse_document(std::string_view bytes, std::string_view file_name);

bool is_html_name(std::string_view file_name);

}  // namespace tidemark
