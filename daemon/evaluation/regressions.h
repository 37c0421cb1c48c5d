#pragma once

// What change points mean for people: regressions, their ends, the accepted level, and creep.

#include <vector>

#include "evaluation/metric_check.h"

namespace tidemark {

struct ChangePoint {
  const HistoryEntry* first_entry = nullptr;
  int earlier_build_count = 0;  // The builds of its segment before the one under evaluation.
  ReferenceBuildIds reference_builds{};
  TestResult result;
};

// Updates the regressions and the accepted level in a MetricState, for one base build.
class RegressionTracker {
 public:
  // The changes that end at the build are appended to `resolved`.
  RegressionTracker(const MetricInput& input, MetricState& state, std::vector<Change>& resolved)
      : input_(input), state_(state), resolved_(resolved) {}

  // A rise over the threshold opens a regression, and a smaller one counts toward creep.
  void record_rise(const ChangePoint& change_point);

  // Raises the accepted level by the rise, and leaves the open regressions as they are.
  void record_accepted_rise(const ChangePoint& change_point);

  // A shift in either direction that control runs show not to be the page's.
  void record_lab_shift(const ChangePoint& change_point);

  // A fall ends or shrinks open regressions, and lowers the accepted level if it goes below that.
  void record_fall(const ChangePoint& change_point);

  // `level` is that of the latest segment, and `standard_error` its uncertainty.
  void refine_accepted_level(double level);
  void detect_creep(double level, double standard_error);

  // Counts the build toward each open regression, and ends those that people or `gate.accept_after` have accepted.
  // Returns the resolution of the last that it ended, or Resolution::open.
  Resolution apply_accepts(bool accepts_all);

 private:
  [[nodiscard]] Change create_change(const ChangePoint& change_point) const;
  [[nodiscard]] Resolution find_resolution(const OpenRegression& regression, bool accepts_all) const;
  void resolve(const Change& change, Resolution resolution);
  void fix_regressions(double fall, double tolerance);
  void add_small_step(const ChangePoint& change_point);

  const MetricInput& input_;
  MetricState& state_;
  std::vector<Change>& resolved_;
};

// Returns the accepted level as the machine of `entry` would measure it at most.
double compute_accepted_cost(Metric metric, const AcceptedLevel& accepted, const HistoryEntry& entry);

}  // namespace tidemark
