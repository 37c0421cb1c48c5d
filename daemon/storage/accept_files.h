#pragma once

// The registry of the accept files that have reached a project's base branch.

#include <span>
#include <string_view>
#include <vector>

#include "evaluation/build_input.h"
#include "storage/database.h"

namespace tidemark::storage {

// Each returns the arrivals of the builds before `position`, oldest first.
std::vector<AcceptFileArrival> find_arrivals(Database& db, std::string_view project, const SortKey& position,
                                             std::string_view name, std::int64_t content_hash);
std::vector<AcceptFileArrival> list_arrivals_after(Database& db, std::string_view project, const SortKey& position,
                                                   ArrivalKey key);

// Makes `arrivals`, which are ordered by name, those of the build. Returns whether that is a change.
bool replace_arrivals(Database& db, const Build& build, std::span<const AcceptFileArrival> arrivals);

// Returns whether the build had any.
bool delete_arrivals(Database& db, BuildId build_id);

}  // namespace tidemark::storage
