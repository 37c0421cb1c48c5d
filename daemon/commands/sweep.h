#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "commands/recording.h"

namespace tidemark {

struct SweepCell {
  int window = 0;
  double k = 0;
  std::int64_t build_count = 0,
               failed_build_count = 0;  // A build counts once, however many series and attempts it has.
  std::int64_t step_count = 0, flagged_step_count = 0, failed_step_count = 0;
};

// For several windows and values of k: how often the recording fails, and how many steps inserted into it are caught.
// A step is 30% of the median, and at least three floors. Nobody accepts the recording's own changes of level, so
// they are adopted after five builds.
std::vector<SweepCell> sweep_settings(std::span<const RecordedSeries> recording, const GateSettings& settings,
                                      const std::function<void(int window)>& before_each);

}  // namespace tidemark
