#include "storage/job_metadata.h"

#include <fmt/ranges.h>

#include <ranges>
#include <tuple>
#include <utility>

#include "model/commit.h"
#include "storage/blobs.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark::storage {

JobMetadata load_job_metadata(Database& db, ManifestId id) {
  using Row = std::tuple<std::string, std::string, std::string>;
  JobMetadata metadata;
  for (auto& [list, name, text] :
       db.load_all<Row>("SELECT list, name, text FROM _manifest_item WHERE manifest_id = ? ORDER BY list, slot", id)) {
    if (list == "base") {
      for (const auto sha : split(text, " ")) metadata.ancestors.emplace_back(sha);
    }
    if (list == "pages") metadata.pages.push_back(name);
    if (list == "accept") metadata.accept_files[name] = text;
    if (list == "never_base") metadata.never_base = true;
    if (list != "lacking") continue;
    metadata.absent_files_by_ancestor[name] = split(text, "/") | std::ranges::to<std::vector<std::string>>();
  }
  return metadata;
}

void save_job_metadata(Database& db, ManifestId id, const JobMetadata& metadata) {
  int slot = 0;
  const auto add = [&](std::string_view list, std::string_view name, std::string_view text) {
    db.run("REPLACE INTO _manifest_item(manifest_id, list, slot, name, text) VALUES (?, ?, ?, ?, ?)", id, list, ++slot,
           name, text);
  };
  if (!metadata.ancestors.empty()) add("base", "", fmt::to_string(fmt::join(metadata.ancestors, " ")));
  for (const auto& page : metadata.pages) add("pages", page, "");
  for (const auto& [name, text] : metadata.accept_files) add("accept", name, text);
  for (const auto& [sha, files] : metadata.absent_files_by_ancestor)
    add("lacking", sha, fmt::to_string(fmt::join(files, "/")));
  if (metadata.never_base) add("never_base", "", "");
}

ManifestId compute_metadata_id(const JobMetadata& metadata) {
  return metadata == JobMetadata() ? ManifestId::none
                                   : ManifestId{Hash::compute(serialize_blob(metadata).bytes) | INT64_MIN};
}

JobMetadata load_build_metadata(Database& db, const Build& build) {
  return build.metadata_hash == 0 ? JobMetadata()
                                  : deserialize_blob<JobMetadata>(db.load_or_default<Blob>(
                                        "SELECT metadata FROM _job_metadata WHERE build_id = ?", build.id));
}

void save_build_metadata(Database& db, BuildId build, const JobMetadata& metadata) {
  db.run("REPLACE INTO _job_metadata(build_id, metadata) VALUES (?, ?)", build, serialize_blob(metadata));
}

bool has_job_metadata(Database& db) { return db.load_or_default<bool>("SELECT 1 FROM _job_metadata"); }

void save_ancestors(Database& db, BuildId build, std::span<const std::string> shas) {
  db.run("DELETE FROM _ancestor WHERE build_id = ?", build);
  for (const std::string& sha : shas)
    db.run("INSERT OR IGNORE INTO _ancestor(build_id, sha) VALUES (?, ?)", build, shorten_sha(sha));
}

std::vector<BuildId> list_builds_with_ancestor(Database& db, std::string_view short_sha) {
  return db.load_all<BuildId>("SELECT build_id FROM _ancestor WHERE sha = ?", short_sha);
}

std::optional<Time> find_base_commit_time(Database& db, std::string_view project, std::string_view sha) {
  using Row = std::pair<std::string, Time>;
  for (const auto& [known, time] : db.load_all<Row>(
           "SELECT sha, position_time FROM _build INDEXED BY _build_by_sha WHERE sha >= ?1 AND sha < ?1 || 'g'"
           " AND project = ?2 AND history = 'commits' AND clean_run_count > 0"
           " UNION ALL SELECT sha, position_time FROM _snapshot_commit WHERE project = ?2 AND sha >= ?1 AND sha "
           "< ?1 || 'g'",
           shorten_sha(sha), project)) {
    if (is_same_commit(known, sha)) return time;
  }
  return std::nullopt;
}

}  // namespace tidemark::storage
