#pragma once

#include <functional>
#include <string>

#include "measure/backend.h"

namespace tidemark {

// Returns the verdict in a style.
using RenderVerdict = std::function<std::string(Style)>;

// Measures and gates the checkout, and calls `publish` once with the verdict. After that, throws an Error if a build of
// the base branch could not be saved.
ExitCode run_measurement(const Project& project, const std::function<void(const RenderVerdict&)>& publish);

}  // namespace tidemark
