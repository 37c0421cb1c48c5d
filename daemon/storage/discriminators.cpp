#include "storage/discriminators.h"

namespace tidemark::storage {

std::set<PageComponent> take_candidates(Database& db, BuildId build, std::optional<CanonicalPageKey> page) {
  const std::string from = fmt::format(" FROM _discriminator_candidate WHERE build_id = ? AND {}",
                                       page ? "canonical_page = ?" : "? IS NULL");
  const auto rows = db.load_all<PageComponent>("SELECT canonical_page, component" + from, build, page);
  if (!rows.empty()) db.run("DELETE" + from, build, page);
  return {std::from_range, rows};
}

void add_candidates(Database& db, BuildId build, std::int64_t commit, const std::set<PageComponent>& components) {
  for (const PageComponent& component : components) {
    db.run("INSERT INTO _discriminator_candidate(build_id, commit_key, canonical_page, component) VALUES (?, ?, ?, ?)",
           build, commit, component);
  }
}

bool has_recurred_in_pair(Database& db, const PageComponent& component) {
  return db.load_or_default<bool>(
      "SELECT 1 FROM _discriminator_candidate own CROSS JOIN _discriminator_candidate other USING (build_id, "
      "canonical_page)"
      " WHERE own.canonical_page = ? AND own.component = ? AND other.component != own.component"
      " GROUP BY other.component HAVING count(DISTINCT own.commit_key) > 1",
      component);
}

int count_commits_with(Database& db, const PageComponent& component, int max_count) {
  return db.load_or_default<int>(
      "SELECT count(*) FROM (SELECT DISTINCT commit_key FROM _discriminator_candidate WHERE canonical_page = ? AND "
      "component = ? LIMIT ?)",
      component, max_count);
}

std::set<std::string, std::less<>> load_discriminators(Database& db, CanonicalPageKey page) {
  const auto rows = db.load_all<std::string>("SELECT component FROM _discriminator WHERE canonical_page = ?", page);
  return {std::from_range, rows};
}

bool set_discriminator(Database& db, const PageComponent& component, bool is_discriminator) {
  const auto* change = is_discriminator
                           ? "INSERT OR IGNORE INTO _discriminator(canonical_page, component) VALUES (?, ?)"
                           : "DELETE FROM _discriminator WHERE canonical_page = ? AND component = ?";
  if (db.run(change, component) == 0) return false;
  db.run(
      "INSERT OR IGNORE INTO _stale_run(id) SELECT run_id FROM _series s CROSS JOIN _run_assignment ON series_id = "
      "s.id "
      "WHERE canonical_page = ?",
      component.first);
  return true;
}

}  // namespace tidemark::storage
