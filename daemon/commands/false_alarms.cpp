#include "commands/false_alarms.h"

#include <algorithm>

namespace tidemark {

void FalseAlarmCounter::add(BuildId commit, SeriesId series, const SeriesEvaluation& evaluation) {
  const auto has_band = [](const Check& check) { return check.band.has_value(); };
  if (std::ranges::any_of(evaluation.checks, has_band)) commits_[commit].is_suspect |= evaluation.entry.is_suspect;
  for (const Check& check : evaluation.checks) {
    if (check.status != Status::fail) continue;
    for (const CulpritRange& culprit : check.culprits) {
      commits_[commit].regressions.emplace_back(series, check.metric, culprit.first_build);
      if (check.metric == Metric::bytes) size_regressions_.emplace(series, culprit.first_build);
    }
  }
  for (const Change& change : evaluation.resolved) {
    if (change.direction == Direction::worse && change.resolution == Resolution::fixed &&
        change.build_count <= k_max_transient_build_count)
      transient_regressions_.emplace(series, change.metric, change.first_build);
  }
}

FalseAlarms FalseAlarmCounter::count() const {
  const auto is_false = [&](const Regression& regression) {
    return transient_regressions_.contains(regression) &&
           !size_regressions_.contains({std::get<0>(regression), std::get<2>(regression)});
  };
  FalseAlarms found{std::ssize(commits_)};
  for (const auto& [id, commit] : commits_) {
    found.false_alarm_count += !commit.regressions.empty() && std::ranges::all_of(commit.regressions, is_false) ? 1 : 0;
    found.suspect_count += commit.is_suspect ? 1 : 0;
  }
  return found;
}

}  // namespace tidemark
