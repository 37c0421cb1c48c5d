#include "commands/prune.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>

#include "ingest/drop_directory.h"
#include "ingest/file_reader.h"
#include "materialize/build_writer.h"
#include "storage/meta.h"
#include "util/text.h"

namespace tidemark {
namespace {

void prune_files(Materializer& materializer, const Root& root, Time before, PruneResult& pruned) {
  storage::Database& db = materializer.get_db();
  const auto files = storage::list_fully_stored_files(db, root.id, before);
  // Sync the commits that stored these files first: after a power failure, only the files could restore them.
  if (!files.empty() && !pruned.is_dry_run) {
    materializer.write([&] { storage::k_last_prune.set(db, materializer.now()); }, storage::Durability::synced);
  }

  std::set<std::string> directories;
  for (const auto& [directory, name, stat_hash] : files) {
    const std::string path = unescape_bytes(join_path(root.path, join_path(directory, name)));
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || compute_stat_hash(status, name) != stat_hash) continue;
    if (!pruned.is_dry_run && unlink(path.c_str()) != 0) {
      pruned.failures.push_back(fmt::format("{}: {}", path, describe_errno()));
      continue;
    }
    pruned.files.push_back(join_path(directory, name));
    pruned.byte_count += status.st_size;
    directories.insert(directory);
  }
  for (const std::string& directory : directories) {
    // rmdir removes only an empty directory. The drop directory and branch directories are kept.
    if (!pruned.is_dry_run && directory.contains("/")) rmdir(unescape_bytes(join_path(root.path, directory)).c_str());
  }
}

void prune_branch_builds(Materializer& materializer, Time before, PruneResult& pruned) {
  storage::Database& db = materializer.get_db();
  const auto find_old = [&] {
    auto builds = storage::load_branch_builds_before(db, before);
    pruned.build_count = std::ssize(builds);
    pruned.run_count = 0;
    for (const Build& build : builds) pruned.run_count += build.run_count;
    return builds;
  };
  if (find_old().empty() || pruned.is_dry_run) return;
  materializer.write([&] {
    materializer.materialize();
    const auto builds = find_old();
    for (const Build& build : builds) storage::delete_runs_of_build(db, build);
    DirtySet dirty;
    std::vector<PlannedBuild> none;
    replace_builds(db, builds, none, dirty);
    materializer.materialize(dirty);
  });
}

}  // namespace

PruneResult prune_expired(Materializer& materializer, bool dry_run) {
  const Duration file_retention = materializer.get_settings().file_retention;
  const Duration keep_builds = materializer.get_settings().branch_build_retention;
  PruneResult pruned{dry_run, file_retention > Duration() || keep_builds > Duration()};
  const auto root = load_drop_directory(materializer.get_db());
  pruned.is_drop_directory_unconfirmed =
      root && file_retention > Duration() && !storage::k_is_drop_directory_confirmed.get(materializer.get_db());
  if (root && file_retention > Duration() && !pruned.is_drop_directory_unconfirmed)
    prune_files(materializer, *root, materializer.now() - file_retention, pruned);
  if (keep_builds > Duration()) prune_branch_builds(materializer, materializer.now() - keep_builds, pruned);
  return pruned;
}

}  // namespace tidemark
