#pragma once

#include <string_view>
#include <vector>

#include "model/run.h"

namespace tidemark {

constexpr FormFactor classify_screen(double width_px) {
  return width_px < 600 ? FormFactor::phone : FormFactor::desktop;
}

// Sets the run's URL fields from `url`, unless they are set.
void set_page(Run& run, std::string_view url);

// Completes a run of any tool: marks it failed if a metric is implausible, and computes its identity. `sample`
// distinguishes it from other runs with the same page, time and metrics.
void finish_run(Run& run, std::string_view sample);

// Numbers steps of one flow that share a page and a name, so that they are not taken for repeats of one step.
void number_repeated_steps(std::vector<Run>& steps);

// Returns the per-type size metrics, or none if all `bytes` are 0.
NamedMetrics create_size_metrics(const std::array<float, k_resource_type_count>& bytes);

// Adds a User Timing measure. A run keeps the first of each name, up to 50.
void add_measure(NamedMetrics& measures, std::string_view name, std::optional<double> ms);

}  // namespace tidemark
