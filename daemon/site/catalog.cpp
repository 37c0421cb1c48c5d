#include "site/catalog.h"

#include <algorithm>
#include <set>
#include <utility>

#include "commands/open_issues.h"
#include "model/commit.h"
#include "report/links.h"
#include "util/hash.h"

namespace tidemark {

ProjectBuilds CatalogEntry::select_deciding_attempts() const {
  std::vector<Build> all;
  all.reserve(attempts.size());
  for (const Build* attempt : attempts) all.push_back(*attempt);
  return select_deciding_builds(all);
}

Catalog::Catalog(storage::Database& db, const Settings& settings) : decisions_(storage::load_decision_rows(db)) {
  Hash common;
  common.add(settings.toml);
  for (const auto& row : decisions_) {
    if (row.file.empty()) common.add(row.decision.id, row.decision.time);
  }
  for (Series& series : storage::load_measured_series(db))
    projects_[series.project].series.push_back(std::move(series));

  std::unordered_map<BuildId, std::int64_t> fingerprints;
  std::map<std::string, std::vector<const Build*>> builds_by_prefix;  // By the first digits of a commit, or by name.
  for (const std::string& name : storage::list_projects(db)) {
    Project& project = projects_[name];
    project.builds = storage::load_evaluated_builds(db, name);
    project.fingerprint = common.value();
    for (const storage::EvaluatedBuild& row : project.builds) {
      // A build is shown against its base, which can be any base build before it.
      const auto fingerprint = fingerprints[row.build.id] =
          Hash::compute(storage::compute_build_digest(db, row.build), project.fingerprint);
      if (row.build.is_base()) project.fingerprint = fingerprint;
      builds_[row.build.id] = &row;
      builds_by_prefix[has_commit(row.build) ? shorten_sha(*row.build.sha) : row.build.name].push_back(&row.build);
    }
  }
  for (const auto& [start, builds] : builds_by_prefix) {
    std::set<std::string> addresses;
    for (const Build* build : builds) addresses.insert(get_build_address(*build));
    for (const std::string& address : addresses) {
      auto attempts = builds;
      std::erase_if(attempts, [&](const Build* attempt) {
        return has_commit(*attempt) && !is_same_commit(*attempt->sha, address);
      });
      Hash fingerprint;
      for (const Build* attempt : attempts) fingerprint.add(fingerprints[attempt->id]);
      add_entry(db, {.address = address, .attempts = std::move(attempts), .fingerprint = fingerprint.value()});
    }
  }
  std::ranges::stable_sort(entries_, {}, [](const CatalogEntry& entry) { return entry.build->time; });
}

void Catalog::add_entry(storage::Database& db, CatalogEntry entry) {
  entry.is_excluded = true;
  for (const auto& [project, deciding] : entry.select_deciding_attempts()) {
    const storage::EvaluatedBuild& last = *find(deciding.back().id);
    if (entry.build == nullptr || last.status < entry.verdict) {
      entry.build = &last.build;
      entry.verdict = last.status;
    }
    entry.is_excluded &= is_excluded(db, last.build);
  }
  entries_.push_back(std::move(entry));
}

const storage::EvaluatedBuild* Catalog::find(BuildId build) const {
  const auto found = builds_.find(build);
  return found == builds_.end() ? nullptr : found->second;
}

}  // namespace tidemark
