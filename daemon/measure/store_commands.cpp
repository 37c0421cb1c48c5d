#include "measure/store_commands.h"

#include <ranges>

#include "history/job_export.h"
#include "history/job_loader.h"
#include "model/commit.h"
#include "storage/decisions.h"
#include "storage/meta.h"
#include "util/files.h"
#include "util/log.h"

namespace tidemark {

std::vector<std::string> list_job_files(const Project& project) {
  std::vector<std::string> names;
  for (StoreEntry& entry : list_store_entries(*open_file_store(project.store), project.settings.measure.project)) {
    if (entry.kind != StoreEntry::Kind::snapshot) names.push_back(std::move(entry.name));
  }
  return names;
}

std::vector<std::string> remove_job_files(const Project& project, const std::string& operand) {
  const auto store = open_file_store(project.store);
  std::vector<std::string> names;
  StoreUpdate update;
  for (const StoreEntry& entry : list_store_entries(*store, project.settings.measure.project)) {
    if (entry.kind == StoreEntry::Kind::snapshot) {
      update.removed_names.push_back(entry.name);
    } else if (get_base_name(entry.name) == get_base_name(operand) ||
               is_same_commit(entry.key, to_lower_case(operand))) {
      names.push_back(entry.name);
    }
  }
  if (names.empty()) throw Error("the store has no job file of '{}'; see `tidemark store list`", operand);
  update.removed_names.append_range(names);
  store->apply_update(update);
  return names;
}

std::vector<std::string> download_job_files(const Project& project, Materializer& materializer) {
  const auto store = open_file_store(project.store);
  auto entries = list_store_entries(*store, project.settings.measure.project);
  std::erase_if(entries, [](const StoreEntry& entry) { return entry.kind != StoreEntry::Kind::base_job; });
  if (materializer.get_db().is_new()) materializer.change_settings({.file = project.settings_file});
  auto names = JobLoader(materializer).load_entries(*store, entries);
  materializer.catch_up();
  return names;
}

std::vector<std::string> upload_job_files(const Project& project, Materializer& materializer) {
  storage::Database& db = materializer.get_db();
  if (storage::k_is_snapshot.get(db)) throw Error("{} is a baseline copy, which has no runs", db.get_path());
  if (!storage::load_decisions(db).empty())
    log("what `tidemark accept` allowed is not uploaded; the first job prints an accept file for it");
  const auto store = open_file_store(project.store);
  store->list_names();
  StoreUpdate update;
  db.read([&] {
    export_job_files(db, [&](JobFile job_file) {
      rewrite_job_file(job_file, project.settings.assignment.rewrites);
      update.added_files[create_job_file_name(job_file, true)] = serialize_job_file(job_file);
    });
  });
  if (update.added_files.empty()) throw Error("the database has no build of a base branch");
  store->apply_update(update);
  return {std::from_range, update.added_files | std::views::keys};
}

}  // namespace tidemark
