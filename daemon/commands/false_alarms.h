#pragma once

#include <cstdint>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "evaluation/series_input.h"

namespace tidemark {

// A team's history has no ground truth. A build counts as a false alarm if it failed only for regressions that ended
// within three builds, on pages whose size did not change. A real regression that was reverted as quickly counts too.
struct FalseAlarms {
  std::int64_t build_count = 0, false_alarm_count = 0, suspect_count = 0;
};

class FalseAlarmCounter {
 public:
  // Adds one series of a base build. `commit` is the id of its first attempt.
  void add(BuildId commit, SeriesId series, const SeriesEvaluation& evaluation);

  [[nodiscard]] FalseAlarms count() const;

 private:
  using Regression = std::tuple<SeriesId, Metric, BuildId>;

  struct Commit {
    std::vector<Regression> regressions;  // Those for which it failed.
    bool is_suspect = false;
  };

  std::unordered_map<BuildId, Commit> commits_;  // Those that were past warming.
  std::set<Regression> transient_regressions_;
  std::set<std::pair<SeriesId, BuildId>> size_regressions_;
};

}  // namespace tidemark
