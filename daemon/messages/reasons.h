#pragma once

// The text of a check's `reason`, for the views and every output.

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "model/cause.h"
#include "model/measurement.h"

namespace tidemark {

using FindBuild = std::function<const std::optional<Build>&(BuildId)>;

struct CheckContext {
  const Check& check;
  const Build& build;
  const Measurement& measurement;
  std::span<const Cause> causes;
  const FindBuild& find_build;
};

// "+600 ms (+25%) from the median: /tag.js is new (95 kB) (commits 494879e..bdfd195)"
std::string format_reason(const CheckContext& context);

std::string describe(const Cause& cause);

// Joins the descriptions with semicolons.
std::string describe(std::span<const Cause> causes);

}  // namespace tidemark
