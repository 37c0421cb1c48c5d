#pragma once

#include <map>
#include <string>
#include <vector>

#include "storage/builds.h"

namespace tidemark {

// The BUILD operand of a command.
struct BuildQuery {
  std::string text;  // A SHA of 7 digits or more, or a build's name.
  std::string branch, project;
};

// Returns the builds that match `query`, in evaluation order. Throws an Error if it is neither a name nor a SHA, or
// matches two commits.
std::vector<Build> find_matching_builds(storage::Database& db, const BuildQuery& query);

using ProjectBuilds = std::map<std::string, std::vector<Build>>;

// Returns for each project its base builds if it has any, and otherwise those of the branch that was measured last.
ProjectBuilds select_deciding_builds(const std::vector<Build>& builds);

// Returns all attempts of the build's commit in its history, in order, or only `build` if it has no commit.
std::vector<Build> load_attempts(storage::Database& db, const Build& build);

}  // namespace tidemark
