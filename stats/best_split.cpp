#include "stats/best_split.h"

#include <algorithm>
#include <cmath>

namespace tidemark::stats {

Split find_best_split(std::span<const double> values, double center, double clip, double stddev) {
  const auto get_deviation = [&](double value) { return std::clamp(value - center, -clip, clip); };
  const auto count = static_cast<double>(values.size());
  const double mean =
      std::ranges::fold_left(values, 0.0, [&](double sum, double x) { return sum + get_deviation(x); }) / count;
  Split best{.head_size = 1};
  double best_sum = 0;
  double best_weight = 1;
  double sum = 0;
  for (std::size_t size = 1; size < values.size(); ++size) {
    sum += get_deviation(values[size - 1]) - mean;
    const double weight = static_cast<double>(size) * (count - static_cast<double>(size));
    if (sum * sum * best_weight <= best_sum * best_sum * weight) continue;
    best.head_size = size;
    best_sum = sum;
    best_weight = weight;
  }
  best.z_score = best_sum * std::sqrt(count / best_weight) / stddev;
  return best;
}

}  // namespace tidemark::stats
