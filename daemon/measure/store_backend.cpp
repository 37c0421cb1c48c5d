// Evaluates in a temporary database that is loaded from a store of job files.

#include <algorithm>
#include <exception>

#include "commands/overview.h"
#include "history/job_export.h"
#include "history/stored_history.h"
#include "measure/backend.h"
#include "report/render.h"
#include "storage/builds.h"
#include "util/log.h"

namespace tidemark {
namespace {

class StoreBackend final : public Backend {
 public:
  StoreBackend(const Project& project, Manifest manifest, const Settings& settings, bool is_base, bool saves_results)
      : project_(project),
        manifest_(std::move(manifest)),
        rewrites_(settings.assignment.rewrites),
        is_base_(is_base),
        saves_results_(saves_results),
        store_(open_file_store(project.store)),
        history_(*store_, manifest_.project, get_portable_settings(settings.toml)) {
    if (const std::string& cache = project.settings.measure.cache_directory; !is_base && !cache.empty())
      cache_ = open_directory_store(cache);
    history_.fetch();
    if (!is_base) load_earlier_attempts();
  }

  void refresh() override { history_.fetch(); }

  void submit(const Attempt& attempt) override {
    JobFile job_file = attempt.job_file;
    rewrite_job_file(job_file, rewrites_);
    const std::string name = create_job_file_name(job_file, is_base_);
    const std::string content = serialize_job_file(job_file);
    if (is_base_ && !has_submitted_) detect_lost_history();
    has_submitted_ = true;
    // Without a history, only a branch is compared with its control runs.
    const bool is_evaluated_as_base =
        is_base_ && (!is_history_lost_ || project_.settings.measure.build_command.empty());
    history_.add_job_file(
        {.name = name, .kind = is_evaluated_as_base ? StoreEntry::Kind::base_job : StoreEntry::Kind::branch_job},
        content);
    if (!saves_results_) return;
    unsaved_.added_files[name] = content;
    save_attempts();
  }

  GateOutput gate(Style style) override {
    GateResult result = gate_local_build(project_, history_.get_materializer(), history_.get_added_build());
    result.snapshot_age.reset();
    if (is_history_lost_ && !result.control_uses.contains(ControlUse::used))
      result.add(errors::LostHistory{project_.store.name});
    return {result.get_exit_code(), render(result, style)};
  }

  std::string load_status() override {
    history_.disable_snapshots();
    history_.fetch();
    return render(load_overview(history_.get_materializer()), {Format::json});
  }

  void finish() override {
    if (!is_base_ || !saves_results_) return;
    if (!unsaved_.added_files.empty()) store_->apply_update(std::exchange(unsaved_, {}));
    if (is_history_lost_) return;
    try {
      if (const StoreUpdate update = history_.create_maintenance_update(); !update.added_files.empty())
        store_->apply_update(update);
    } catch (const std::runtime_error& error) {
      log("the results are saved, but later jobs will be slower: {}", error.what());
    }
  }

 private:
  // Loads the attempts that earlier jobs made at this commit, so that a re-run cannot erase a failure.
  void load_earlier_attempts() {
    if (!manifest_.sha) return;
    FileStore& source = cache_ ? *cache_ : *store_;
    const auto entries = cache_ ? list_store_entries(source, manifest_.project) : history_.get_entries();
    for (const StoreEntry& entry : entries) {
      if (entry.kind != StoreEntry::Kind::branch_job || entry.key != get_commit_key(manifest_.sha)) continue;
      if (auto content = source.read_files({&entry.name, 1}).front()) history_.add_job_file(entry, std::move(*content));
    }
  }

  void detect_lost_history() {
    // A re-run must not take its own first run for a history.
    const auto has_history = [&] {
      constexpr int k_max_build_count = 100;
      const std::string project = manifest_.project.empty() ? std::string(k_default_project) : manifest_.project;
      return std::ranges::any_of(storage::load_last_measured_builds(history_.get_materializer().get_db(), project,
                                                                    History::commits, k_max_build_count),
                                 [&](const Build& build) { return build.sha != manifest_.sha; });
    };
    const auto& ancestors = manifest_.metadata.ancestors;
    if (has_history() || ancestors.empty() || !project_.load_settings_at(ancestors.front())) return;
    refresh();
    is_history_lost_ = !has_history();
  }

  void save_attempts() {
    try {
      (cache_ ? cache_ : store_)->apply_update(unsaved_);
      unsaved_ = {};
    } catch (const std::runtime_error& error) {
      if (is_base_) return;  // finish() tries again.
      log("this branch's attempts are not saved, so a re-run will not know them: {}", error.what());
      saves_results_ = false;
    }
  }

  const Project& project_;
  Manifest manifest_;
  std::vector<Rewrite> rewrites_;
  bool is_base_, saves_results_;
  bool has_submitted_ = false;
  bool is_history_lost_ = false;
  std::unique_ptr<FileStore> store_, cache_;
  StoredHistory history_;
  StoreUpdate unsaved_;
};

}  // namespace

std::unique_ptr<Backend> open_store_backend(const Project& project, const Manifest& manifest, bool is_base) {
  return std::make_unique<StoreBackend>(project, manifest, project.settings, is_base,
                                        project.saves_results && (is_base || manifest.sha));
}

std::unique_ptr<Backend> open_base_settings_backend(const Project& project, const Manifest& manifest,
                                                    const Settings& settings) {
  return std::make_unique<StoreBackend>(project, manifest, settings, false, false);
}

}  // namespace tidemark
