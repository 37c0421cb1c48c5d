#include "materialize/discriminators.h"

#include <set>
#include <string>

#include "labeling/discriminators.h"
#include "model/commit.h"
#include "storage/meta.h"
#include "util/hash.h"

namespace tidemark {
namespace {

bool is_discriminator(storage::Database& db, const storage::PageComponent& component) {
  // Beside components that keep changing, three commits are required, since two can be equal by chance.
  constexpr int k_commits_alone = 3;
  if (component.second.empty()) return false;
  if (!is_random_port(component.second) &&
      storage::count_commits_with(db, component, k_commits_alone) == k_commits_alone)
    return true;
  return storage::has_recurred_in_pair(db, component);
}

}  // namespace

bool update_discriminators(storage::Database& db, const std::vector<Build>& old_builds,
                           const std::vector<PlannedBuild>& planned) {
  if (storage::k_is_snapshot.get(db)) return false;  // A snapshot has the discriminators, but not their builds.
  std::set<storage::PageComponent> touched;
  std::set<BuildId> appended_builds;
  for (const PlannedBuild& plan : planned) {
    if (!plan.is_append_only) continue;
    appended_builds.insert(plan.build.id);
    for (const auto& [page, variants] : plan.variants) touched.merge(storage::take_candidates(db, plan.build.id, page));
  }
  for (const Build& build : old_builds) {
    if (!appended_builds.contains(build.id)) touched.merge(storage::take_candidates(db, build.id));
  }
  for (const PlannedBuild& plan : planned) {
    const Build& build = plan.build;
    std::set<storage::PageComponent> components;
    for (const auto& [page, variants] : plan.variants) {
      if (variants.size() < 2 || !build.is_base()) continue;
      for (const std::string& component : find_discriminators(variants)) components.emplace(page, component);
    }
    if (components.empty()) continue;
    storage::add_candidates(
        db, build.id, has_commit(build) ? Hash::compute(shorten_sha(*build.sha)) : Hash::compute(build.id), components);
    touched.merge(components);
  }
  bool has_changed = false;
  for (const auto& component : touched)
    has_changed |= storage::set_discriminator(db, component, is_discriminator(db, component));
  return has_changed;
}

}  // namespace tidemark
