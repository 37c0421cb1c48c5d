#include "materialize/explainer.h"

#include "diagnosis/causes.h"
#include "messages/reasons.h"
#include "model/commit.h"
#include "storage/builds.h"
#include "storage/runs.h"

namespace tidemark {
namespace {

constexpr std::size_t k_max_cached_details_count = 2048;

template <class Map, class Load>
const auto& get_or_load(Map& map, const typename Map::key_type& key, const Load& load) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map.emplace(key, load()).first->second;
}

}  // namespace

const std::optional<Details>& Explainer::get_details(BuildId build, SeriesId series) {
  return get_or_load(details_, {series, build}, [&]() -> std::optional<Details> {
    const auto packed = storage::load_typical_details(db_, build, series);
    if (!packed) return std::nullopt;
    return convert_names<std::string>(
        *packed, [&](NameId name) { return get_or_load(names_, name, [&] { return storage::load_name(db_, name); }); });
  });
}

std::vector<Cause> Explainer::find_causes_since(const ReferenceBuildIds& reference_builds, BuildId build,
                                                SeriesId series) {
  std::vector<Details> before;
  for (const BuildId reference_id : reference_builds) {
    if (const auto& details = get_details(reference_id, series)) before.insert(before.begin(), *details);
  }
  const auto& current = get_details(build, series);
  return current ? find_causes(*current, before) : std::vector<Cause>();
}

storage::Explanations Explainer::explain(const Build& build, const SeriesMeasurement& series_measurement,
                                         std::span<const Check> checks) {
  if (details_.size() > k_max_cached_details_count) {
    details_.clear();
    builds_.clear();
    names_.clear();
  }
  const FindBuild find_build = [this](BuildId id) -> const std::optional<Build>& {
    return get_or_load(builds_, id, [&] { return storage::find_build(db_, id); });
  };
  storage::Explanations explanations(checks.size());
  std::map<ReferenceBuildIds, std::vector<Cause>> causes;  // Most metrics have the same reference builds.
  for (std::size_t i = 0; i < checks.size(); ++i) {
    const Check& check = checks[i];
    if (check.status >= Status::warming && check.reason_code == ReasonCode::none) continue;
    CheckDiagnostics diagnostics{.reason_code = check.reason_code,
                                 .size = check.size,
                                 .size_bound = check.size_bound,
                                 .exceeded_budget = check.exceeded_budget,
                                 .redirect = series_measurement.measurement.redirect,
                                 .allowed = check.allowed};
    diagnostics.side_effects = check.side_effects;
    for (const CulpritRange& culprit : check.culprits) {
      const auto& first = find_build(culprit.first_build);
      if (build.is_base() && first && has_commit(*first)) diagnostics.culprit_shas.push_back(shorten_sha(*first->sha));
    }
    if (check.value && check.reason_code != ReasonCode::noise) {
      const auto find = [&] { return find_causes_since(check.reference_builds, build.id, series_measurement.series); };
      diagnostics.causes = select_causes(check, get_or_load(causes, check.reference_builds, find));
    }
    CheckContext context{
        .check = check, .build = build, .measurement = series_measurement.measurement, .find_build = find_build};
    diagnostics.summary = format_reason(context);
    context.causes = diagnostics.causes;
    explanations[i] = {.reason = format_reason(context), .diagnostics = std::move(diagnostics)};
  }
  return explanations;
}

}  // namespace tidemark
