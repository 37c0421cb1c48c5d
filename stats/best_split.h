#pragma once

#include <cstddef>
#include <span>

namespace tidemark::stats {

struct Split {
  std::size_t head_size = 0;  // The count of values before the split.
  double z_score = 0;         // Of the head's mean minus the tail's mean.
};

// Returns the split of `values` into a head and a tail whose means differ by the most standard errors. `values` must
// have at least two elements. To limit the influence of outliers, each value is first clipped to `center` ±
// `truncate_utf8`.
Split find_best_split(std::span<const double> values, double center, double clip, double stddev);

}  // namespace tidemark::stats
