#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/cause.h"
#include "model/check.h"
#include "model/details.h"

namespace tidemark {

// Returns the differences between `current` and the builds `before` it, largest first. Variation among `before` counts
// as noise.
std::vector<Cause> find_causes(const Details& current, std::span<const Details> before);

// Returns the `causes` that can have moved the check's metric in the observed direction.
std::vector<Cause> select_causes(const Check& check, std::span<const Cause> causes);

// Returns `name` without versions and content hashes: "/app.28.js" and "/app.3f9c2a1b.js" both give "/app.js".
std::string get_stable_name(std::string_view name);

}  // namespace tidemark
