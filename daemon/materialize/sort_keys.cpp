#include "materialize/sort_keys.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "evaluation/parameters.h"

namespace tidemark {
void assign_sort_key(const Build& first, Build& build, std::optional<Time> latest) {
  // A snapshot may lack the commit's first attempt, but its other attempts store that one's id and position time.
  build.first_attempt_id = first.is_from_snapshot ? first.first_attempt_id : first.id;
  // On the base branch a later attempt sorts beside the first, so that re-running an old commit cannot close a current
  // regression. A branch build sorts by the time of measurement, whatever its commit's date.
  const Time commit_time =
      first.is_from_snapshot ? first.position_time : std::min(first.time, latest.value_or(first.time));
  build.position_time = build.is_base() ? commit_time : std::max(build.time, build.measured);
  // A change to a base commit then affects only the branch builds of the following month.
  if (!build.is_base() && build.base_time) {
    build.position_time = std::clamp(build.position_time, *build.base_time + Duration(1), *build.base_time + k_month);
  }
  build.position = SortKey::create(build.position_time);
  if (build.is_base())
    build.position.append(std::to_underlying(build.first_attempt_id)).append(build.time.time_since_epoch().count());
  build.position.append(std::to_underlying(build.id));  // Ties are broken by arrival.
}

}  // namespace tidemark
