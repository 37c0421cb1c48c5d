#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "storage/verdicts.h"

namespace tidemark {

// Produces the reason and diagnostics of each check that is not a plain pass.
class Explainer {
 public:
  explicit Explainer(storage::Database& db) : db_(db) {}

  storage::Explanations explain(const Build& build, const SeriesMeasurement& series_measurement,
                                std::span<const Check> checks);

 private:
  const std::optional<Details>& get_details(BuildId build, SeriesId series);
  std::vector<Cause> find_causes_since(const ReferenceBuildIds& reference_builds, BuildId build, SeriesId series);

  storage::Database& db_;

  // Caches, because a long regression is compared with the same few builds repeatedly.
  std::map<std::pair<SeriesId, BuildId>, std::optional<Details>> details_;
  std::unordered_map<BuildId, std::optional<Build>> builds_;
  std::unordered_map<NameId, std::string> names_;
};

}  // namespace tidemark
