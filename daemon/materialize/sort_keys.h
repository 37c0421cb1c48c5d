#pragma once

// The evaluation order.

#include <optional>

#include "model/build.h"

namespace tidemark {

// Sets the first attempt id and the sort key of `build`. `first` is the earliest build of its commit, possibly `build`
// itself. A base commit's position time is at most `latest`.
void assign_sort_key(const Build& first, Build& build, std::optional<Time> latest = std::nullopt);

}  // namespace tidemark
