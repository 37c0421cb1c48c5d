#pragma once

#include "model/measurement.h"

namespace tidemark {

// Headers and generated text make a file's transfer size vary by less than this.
constexpr double k_min_named_growth = 1000;

// Returns the net growth in bytes of the first-party files that both `before` and `after` have.
double compute_named_growth(const PageWeight& before, const PageWeight& after);

double sum_named_bytes(const PageWeight& weight);

}  // namespace tidemark
