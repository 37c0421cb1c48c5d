#include "materialize/run_assignment.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <set>

#include "labeling/duplicates.h"
#include "materialize/build_assembler.h"
#include "materialize/build_writer.h"
#include "materialize/discriminators.h"
#include "storage/decisions.h"
#include "storage/meta.h"

namespace tidemark {
namespace {

// Bounds the memory of a full recompute.
constexpr std::int64_t k_chunk_runs = 10'000;

// Runs that are assigned together. Runs after `last` are invisible to it.
class RunBatch {
 public:
  RunBatch(storage::Database& db, const AssignmentSettings& settings, RunNumber last_assigned, RunNumber last)
      : db_(db), labeler_(db, settings), last_assigned_(last_assigned), last_(last) {}

  void add(std::vector<storage::StoredRun> stored) {
    for (auto& run : stored) {
      AssignedRun& assigned = add_run(std::move(run));
      changed_runs_[assigned.stored.number] = &assigned;
    }
  }

  std::size_t assign(BuildAssembler& assembler, DirtySet& dirty) {
    find_duplicates();
    for (const auto& [number, assigned] : changed_runs_) record_label_change(*assigned);
    // All reads precede all writes, since a run can move its build's id to another label.
    std::vector<Build> old_builds;
    std::vector<PlannedBuild> planned;
    for (auto& [key, change] : changes_) {
      const auto builds = storage::load_builds_from_run(db_, key, change.from);
      if (change.has_only_new_runs && !builds.empty() && assembler.can_append(builds.back(), change.runs)) {
        old_builds.push_back(builds.back());
        planned.push_back(append_to_build(assembler, builds.back(), change.runs));
        continue;
      }
      for (const Build& build : builds) {
        old_builds.push_back(build);
        for (auto& run : storage::load_runs_of_build(db_, build.id)) {
          if (!changed_runs_.contains(run.number)) change.runs.push_back(&add_run(std::move(run)));
        }
      }
      planned.append_range(assembler.assemble(std::move(change.runs)) | std::views::as_rvalue);
    }
    for (const AssignedRun& assigned : runs_) {
      if (assigned.assignment == assigned.stored.assignment) continue;
      storage::save_assignment(db_, assigned.stored.number, assigned.assignment);
      const bool changes_series =
          assigned.stored.number <= last_assigned_ && assigned.assignment.series != assigned.stored.assignment.series;
      if (changes_series && storage::is_waiver_series_run(db_, assigned.stored.number)) dirty.mark_all(db_);
    }
    replace_builds(db_, old_builds, planned, dirty);
    if (update_discriminators(db_, old_builds, planned)) assembler.clear_series_cache();
    return runs_.size();
  }

 private:
  struct LabelChange {
    RunOrder from;
    std::vector<AssignedRun*> runs;
    bool has_only_new_runs = true;
  };

  PlannedBuild append_to_build(BuildAssembler& assembler, const Build& build, const std::vector<AssignedRun*>& runs) {
    std::vector<AssignedRun*> existing_runs;
    for (const SeriesId series : assembler.list_series_of_pages(runs)) {
      for (auto& run : storage::load_unique_runs_of_series(db_, build.id, series))
        existing_runs.push_back(&add_run(std::move(run)));
    }
    return assembler.append_to_build(build, runs, std::move(existing_runs));
  }

  AssignedRun& add_run(storage::StoredRun run) {
    const LabeledUpload& source = labeler_.get_labeled_upload(run.upload);
    std::string duplicate_reason = run.assignment.outcome == Outcome::duplicate ? run.assignment.reason : "";
    const RunOrder order{source.upload.done, validate_timestamp(run.stated_time, run.arrived).value_or(run.arrived),
                         run.number};
    return runs_.emplace_back(AssignedRun{std::move(run), &source, order, std::move(duplicate_reason)});
  }

  // A new or relabeled run can change which of its copies count. Those are reassigned too.
  void find_duplicates() {
    const bool has_known = storage::has_known_identities(db_);
    std::set<std::int64_t> seen;
    const std::size_t count = runs_.size();
    for (std::size_t i = 0; i < count; ++i) {
      const storage::StoredRun& stored = runs_[i].stored;
      if (seen.contains(stored.identity)) continue;
      auto occurrences = storage::load_run_occurrences(db_, stored, last_);
      if (occurrences.size() > 1) seen.insert(stored.identity);
      std::erase_if(occurrences, [&](const auto& occurrence) {
        return labeler_.get_labeled_upload(occurrence.upload).is_deferred();
      });
      const auto reasons =
          find_reasons(occurrences, has_known ? storage::find_known_identity(db_, stored.identity) : std::nullopt);
      for (std::size_t occurrence = 0; occurrence < occurrences.size(); ++occurrence) {
        const RunNumber number = occurrences[occurrence].number;
        if (!changed_runs_.contains(number) && reasons[occurrence] == occurrences[occurrence].duplicate_reason)
          continue;
        if (!changed_runs_.contains(number)) add(storage::load_runs_between(db_, number - 1, number));
        changed_runs_.at(number)->duplicate_reason = reasons[occurrence];
      }
    }
  }

  std::vector<std::string> find_reasons(const std::vector<storage::RunOccurrence>& occurrences,
                                        const std::optional<std::string>& pruned_owner) {
    std::vector<const Label*> labels;
    labels.reserve(occurrences.size());
    for (const auto& occurrence : occurrences) labels.push_back(&labeler_.get_labeled_upload(occurrence.upload).label);
    return find_duplicate_reasons(labels, pruned_owner);
  }

  // Records the change for the run's old label and its new one.
  void record_label_change(AssignedRun& assigned) {
    const auto get_change = [&](std::int64_t key, const RunOrder& order) -> LabelChange& {
      LabelChange& change = changes_.try_emplace(key, LabelChange{order}).first->second;
      change.from = std::min(change.from, order);
      change.has_only_new_runs &= assigned.stored.number > last_assigned_;
      return change;
    };
    if (assigned.stored.assignment.build != BuildId::none) {
      if (const auto old_build = storage::find_build(db_, assigned.stored.assignment.build))
        get_change(old_build->label_key, old_build->start);
    }
    if (!assigned.source->is_deferred())
      get_change(assigned.source->label_key, assigned.order).runs.push_back(&assigned);
  }

  storage::Database& db_;
  UploadLabeler labeler_;
  RunNumber last_assigned_, last_;
  std::deque<AssignedRun> runs_;
  std::map<RunNumber, AssignedRun*> changed_runs_;  // New runs, and those whose label or outcome may have changed.
  std::map<std::int64_t, LabelChange> changes_;
};

}  // namespace

std::size_t assign_runs(storage::Database& db, const AssignmentSettings& settings, std::span<const Decision> decisions,
                        DirtySet& dirty) {
  BuildAssembler assembler(db, settings, decisions);
  std::size_t work = 0;
  RunNumber assigned = storage::k_last_assigned_run.get(db);
  const auto assign_stale_runs = [&] {
    while (storage::has_stale_runs(db)) {
      RunBatch batch(db, settings, assigned, assigned);
      for (const RunNumber run : storage::take_stale_runs(db, k_chunk_runs)) {
        if (run <= assigned) batch.add(storage::load_runs_between(db, run - 1, run));
      }
      work += batch.assign(assembler, dirty);
    }
  };
  assign_stale_runs();
  for (const RunNumber arrived = storage::k_last_run.get(db); assigned < arrived;) {
    const RunNumber last = std::min(assigned + k_chunk_runs, arrived);
    RunBatch batch(db, settings, assigned, last);
    batch.add(storage::load_runs_between(db, assigned, last));
    work += batch.assign(assembler, dirty);
    assigned = last;
    assign_stale_runs();
  }
  storage::k_last_assigned_run.set(db, assigned);
  return work;
}

}  // namespace tidemark
