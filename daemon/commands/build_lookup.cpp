#include "commands/build_lookup.h"

#include <algorithm>

#include "model/commit.h"
#include "util/text.h"

namespace tidemark {

std::vector<Build> find_matching_builds(storage::Database& db, const BuildQuery& query) {
  const std::string text(trim(query.text));
  auto builds = storage::load_builds_by_name(db, text);
  if (builds.empty() && is_sha(text)) {
    builds = storage::load_builds_of_commit(db, to_lower_case(text));
  } else if (builds.empty() && !text.contains("-")) {
    throw Error("'{}' is not a commit's SHA (7 hex digits or more), a name from the builds view, or a directory", text);
  }
  std::erase_if(builds, [&](const Build& build) {
    return (!query.branch.empty() && build.branch != normalize_branch(query.branch)) ||
           (!query.project.empty() && build.project != trim(query.project));
  });
  const auto longest =
      std::ranges::max_element(builds, {}, [](const auto& build) { return build.sha.value_or("").size(); });
  for (const Build& build : builds) {
    if (build.sha != longest->sha && !is_same_commit(*build.sha, *longest->sha)) {
      throw Error("{} fits both {} and {}; give more digits", text, *build.sha, *longest->sha);
    }
  }
  return builds;
}

ProjectBuilds select_deciding_builds(const std::vector<Build>& builds) {
  const auto rank = [](const Build& build) {
    return std::tuple(build.is_base(), build.has_own_runs(), build.measured);
  };
  ProjectBuilds projects;
  for (const Build& build : builds) projects[build.project].push_back(build);
  for (auto& [project, own] : projects) {
    const HistoryId deciding = HistoryId::create(std::ranges::max(own, {}, rank));
    std::erase_if(own, [&](const Build& build) { return HistoryId::create(build) != deciding; });
  }
  return projects;
}

std::vector<Build> load_attempts(storage::Database& db, const Build& build) {
  if (!has_commit(build)) return {build};
  auto builds = storage::load_builds_of_commit(db, *build.sha);
  std::erase_if(builds, [&](const Build& other) { return HistoryId::create(other) != HistoryId::create(build); });
  return builds;
}

}  // namespace tidemark
