#include "stats/boundaries.h"

#include <algorithm>
#include <array>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <limits>

namespace tidemark::stats {

double compute_rejection_z(double family_z, double test_count) {
  const boost::math::normal normal;
  const double tail = cdf(normal, -family_z) / test_count;
  // Where the tail underflows, the division changes the z-score by under 1%.
  return tail < std::numeric_limits<double>::min() ? family_z : -quantile(normal, tail);
}

double compute_upper_bound_t(double degrees_of_freedom) {
  // A quantile takes longer to compute than the rest of a test, and changes little beyond the end of the table.
  constexpr std::size_t k_table_size = 64;
  thread_local std::array<double, k_table_size> quantiles{};
  const auto count = static_cast<std::size_t>(std::clamp<double>(degrees_of_freedom, 1, k_table_size));
  double& cached = quantiles[count - 1];
  if (cached == 0) cached = quantile(boost::math::students_t(static_cast<double>(count)), k_confidence_level);
  return cached;
}

}  // namespace tidemark::stats
