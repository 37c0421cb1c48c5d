#include "evaluation/expected_series.h"

#include <algorithm>

namespace tidemark {
namespace {

bool has_retired(const ExpectedSeries& series, const Build& build) {
  constexpr int k_min_absence_count = 10;
  return series.has_values
             ? series.absence_count >= k_min_absence_count && build.measured - series.last_arrival.time >= k_month
             : series.absence_count > 0;
}

}  // namespace

const ExpectedSeries* ExpectedSeriesSet::find(SeriesId id) const {
  const auto found = std::ranges::lower_bound(series, id, {}, &ExpectedSeries::id);
  return found != series.end() && found->id == id ? &*found : nullptr;
}

void ExpectedSeriesSet::add_build(const Verdict& verdict, const Build& build, bool is_new_commit,
                                  const std::function<bool(SeriesId)>& is_intended) {
  std::vector<ExpectedSeries> updated;
  updated.reserve(std::max(series.size(), verdict.series.size()));
  auto old = series.begin();
  const auto keep_unmeasured = [&] {
    old->absence_count += is_new_commit && is_intended(old->id) ? 1 : 0;
    if (!has_retired(*old, build)) updated.push_back(*old);
    ++old;
  };
  for (const SeriesVerdict& measured : verdict.series) {
    if (measured.last_attempt_id != build.id) continue;
    while (old != series.end() && old->id < measured.series) keep_unmeasured();
    const bool is_known = old != series.end() && old->id == measured.series;
    ExpectedSeries& entry =
        updated.emplace_back(is_known ? *old++ : ExpectedSeries{.id = measured.series, .since = build.position_time});
    // Labs on different schedules share the scheduled history, and none owes the others' pages.
    const int gap = entry.absence_count + (is_new_commit ? 1 : 0);
    if (build.history == History::scheduled && gap > 0) entry.usual_gap = gap;
    entry.last_arrival = {build.position_time, build.time};
    entry.absence_count = 0;
    entry.missing_since.reset();
    entry.has_values |= measured.has_values;
  }
  while (old != series.end()) keep_unmeasured();
  series = std::move(updated);
}

std::vector<SeriesId> ExpectedSeriesSet::find_missing(const Verdict& verdict, const Build& build) const {
  std::vector<SeriesId> missing;
  auto measured = verdict.series.begin();
  for (const ExpectedSeries& entry : series) {
    while (measured != verdict.series.end() && measured->series < entry.id) ++measured;
    if (measured != verdict.series.end() && measured->series == entry.id) continue;
    const bool is_due = !build.is_base() || entry.absence_count >= entry.usual_gap;
    if (is_due && entry.has_values && entry.since <= build.get_evaluation_time() && !has_retired(entry, build))
      missing.push_back(entry.id);
  }
  return missing;
}

}  // namespace tidemark
