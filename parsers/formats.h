#pragma once

// The supported formats. Each top-level object is passed to a new instance of each. read_field(key, value, parsed) may
// inspect every key, but consumes only values that no other format reads; finish(parsed) adds the object's runs.

#include <tuple>

#include "parsers/lighthouse/format.h"
#include "parsers/service_error.h"
#include "parsers/webpagetest/format.h"

namespace tidemark {

// The error comes last, since it counts only where no result was found.
using Formats = std::tuple<LighthouseFormat, WebPageTestFormat, ServiceErrorFormat>;

}  // namespace tidemark
