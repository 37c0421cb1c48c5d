#include "stats/descriptive.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace tidemark::stats {
namespace {

// An insertion sort without branches. On a few noisy values, a usual sort mispredicts most of its comparisons.
void sort_short_range(std::span<double> values) {
  for (std::size_t end = 1; end < values.size(); ++end) {
    double carried = values[end];
    for (std::size_t index = end; index > 0; --index) {
      values[index] = std::max(values[index - 1], carried);
      carried = std::min(values[index - 1], carried);
    }
    values[0] = carried;
  }
}

// Of an even count, returns the lower middle value.
double compute_low_median(std::span<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

double compute_percentile(std::span<double> values, double fraction) {
  constexpr std::size_t k_max_short_size = 16;
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(rank);
  if (values.size() <= k_max_short_size) {
    sort_short_range(values);
  } else {
    std::ranges::nth_element(values, below);
  }
  if (below + 1 == values.end()) return *below;
  return *below + (rank - std::floor(rank)) * (*std::min_element(below + 1, values.end()) - *below);
}

double compute_scaled_mad(std::span<double> values, double center) {
  for (double& value : values) value = std::abs(value - center);
  return k_mad_to_stddev * compute_median(values);
}

double compute_mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double compute_sum_of_squares(std::span<const double> values) {
  const double mean = compute_mean(values);
  return std::ranges::fold_left(values, 0.0, [&](double sum, double x) { return sum + (x - mean) * (x - mean); });
}

double estimate_successive_stddev(std::span<const double> values) {
  std::vector<double> differences(values.size() - 1);
  std::ranges::transform(values.subspan(1), values, differences.begin(), std::minus());
  // Low medians, because the mean of two differences would include half of a level shift.
  const double trend = compute_low_median(differences);
  for (double& difference : differences) difference = std::abs(difference - trend);
  return k_mad_to_stddev * compute_low_median(differences) / std::numbers::sqrt2;
}

}  // namespace tidemark::stats
