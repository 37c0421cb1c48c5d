#include "labeling/build_boundaries.h"

#include <algorithm>
#include <set>

namespace tidemark {
namespace {

using namespace std::chrono_literals;

constexpr Duration k_max_group_duration = 3h;
constexpr std::chrono::sys_days k_earliest_date = std::chrono::year(2010) / 1 / 1;

}  // namespace

std::vector<std::size_t> find_build_boundaries(std::span<const TimedRun> runs, Duration idle_timeout, bool has_job_id) {
  std::vector<std::size_t> boundaries;
  std::set<std::int64_t> build_keys;
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    std::set<std::int64_t> group_keys = {runs[first].repeat_key};
    for (end = first + 1; end < runs.size(); ++end) {
      const RunOrder& order = runs[end].order;
      const bool paused = order.time - runs[end - 1].order.time >= idle_timeout;
      const bool too_long =
          order.time - runs[first].order.time >= k_max_group_duration && group_keys.contains(runs[end].repeat_key);
      if (order.done != runs[first].order.done || (!has_job_id && (paused || too_long))) break;
      group_keys.insert(runs[end].repeat_key);
    }
    if (boundaries.empty() ||
        std::ranges::any_of(group_keys, [&](auto repeat_key) { return build_keys.contains(repeat_key); })) {
      boundaries.push_back(first);
      build_keys.clear();
    }
    build_keys.merge(group_keys);
  }
  return boundaries;
}

bool continues_run_group(const RunOrder& first, Time last, std::span<const TimedRun> runs, Duration idle_timeout,
                         bool has_job_id) {
  for (const auto& [order, repeat_key] : runs) {
    const bool may_end = order.time - last >= idle_timeout || order.time - first.time >= k_max_group_duration;
    if (order < first || order.done != first.done || (may_end && !has_job_id)) return false;
    last = std::max(last, order.time);
  }
  return true;
}

std::optional<Time> validate_timestamp(std::optional<Time> time, Time arrival) {
  return time >= k_earliest_date && time <= arrival + 24h ? time : std::nullopt;
}

}  // namespace tidemark
