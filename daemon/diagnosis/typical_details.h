#pragma once

#include <span>

#include "model/details.h"

namespace tidemark {

// Returns the median of each value over `runs`. A request that only a minority of runs made is omitted.
InternedDetails compute_typical_details(std::span<const InternedDetails> runs);

}  // namespace tidemark
