#include "materialize/project_evaluator.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "materialize/build_queue.h"
#include "model/commit.h"
#include "settings/accept_file.h"
#include "storage/accept_files.h"
#include "storage/bad_files.h"
#include "storage/builds.h"
#include "storage/decisions.h"
#include "storage/job_metadata.h"
#include "storage/snapshot.h"

namespace tidemark {

ProjectEvaluator::ProjectEvaluator(const Options& options)
    : options_(options),
      loader_(options.db, options.result_db, options.settings, options.project),
      has_bad_files_(storage::has_bad_files(options.db)) {
  for (const Decision& decision : options.decisions) {
    if (decision.kind == DecisionKind::exclude) continue;
    has_accepts_ = true;
    if (decision.before && (decision.project.empty() || decision.project == options.project))
      accepts_before_.push_back(decision);
  }
}

void ProjectEvaluator::add_changed_series(storage::SeriesHistoryId id) {
  if (loader_.get_series(id.series).project == options_.project) changed_series_[id.history].insert(id.series);
}

std::pair<storage::MeasurementList, BuildEvaluation> ProjectEvaluator::evaluate_build(const Build& build,
                                                                                      const IsStale& is_stale,
                                                                                      const Evaluate& evaluate) {
  storage::Database& db = options_.db;
  loader_.set_build(build);
  const JobMetadata metadata = storage::load_build_metadata(db, build);
  std::vector<BadFile> bad_files;
  if (has_bad_files_) {
    for (const auto& owned : storage::load_bad_files_of_build(db, build.id))
      bad_files.push_back(owned.artifact.get_file());
  }
  const auto waivers = has_accepts_ ? storage::load_waivers(db, build, build.measured - k_branch_accept_lifetime)
                                    : std::vector<Waiver>();
  const auto evaluate_series = [&](const storage::SeriesFilter& series, std::span<const SeriesVerdict> kept_series) {
    storage::MeasurementList measured = storage::load_measurements(db, build.id, series);
    BuildEvaluation evaluation = evaluate({.build = build,
                                           .measurements = measured.items,
                                           .kept_series = kept_series,
                                           .bad_files = bad_files,
                                           .metadata = metadata,
                                           .waivers = waivers,
                                           .accepts_before = accepts_before_,
                                           .source = loader_});
    return std::pair(std::move(measured), std::move(evaluation));
  };

  const auto marked = options_.dirty.get_builds().find(build.id);
  const bool is_marked = marked != options_.dirty.get_builds().end();
  const auto stored = !is_stale || (is_marked && !marked->second)
                          ? std::nullopt
                          : storage::find_stored_verdict(options_.result_db, build.id);
  // An accept file can rename a page, whose series then reads another's history.
  if (!stored || !stored->verdict.accept_files.empty()) return evaluate_series(std::nullopt, {});

  std::set<SeriesId> stale_series = is_marked ? *marked->second : std::set<SeriesId>();
  std::vector<SeriesVerdict> kept_series;
  for (const SeriesVerdict& series : stored->verdict.series) {
    if (series.listed_by != build.id || stale_series.contains(series.series)) continue;
    if (is_stale(series.series)) {
      stale_series.insert(series.series);
    } else {
      kept_series.push_back(series);
    }
  }
  if (kept_series.empty()) return evaluate_series(std::nullopt, {});
  auto result = evaluate_series(stale_series, kept_series);
  if (result.second.context_hash != stored->context_hash) return evaluate_series(std::nullopt, {});
  for (const SeriesVerdict& series : kept_series) loader_.skip_series(series.series);
  return result;
}

std::vector<SeriesId> ProjectEvaluator::save_series(const Build& build, const storage::MeasurementList& measured,
                                                    BuildEvaluation& evaluation) {
  std::vector<SeriesId> changed;
  for (const auto& [series_measurement, digest, result] :
       std::views::zip(measured.items, measured.digests, evaluation.series)) {
    const bool is_renamed = result && result->entry.renamed_from != SeriesId::none;
    if (options_.sink.take_series(build, series_measurement, digest, result ? &*result : nullptr) || is_renamed)
      changed.push_back(series_measurement.series);
  }
  have_accept_files_changed_ |= options_.sink.take_build(build, evaluation);
  for (const auto& [series_measurement, result] : std::views::zip(measured.items, evaluation.series)) {
    if (result && build.is_base()) loader_.append_entry(series_measurement.series, std::move(result->entry));
  }
  return changed;
}

storage::HistoryHead ProjectEvaluator::load_head(History history, const SortKey& position) {
  const HistoryId id{options_.project, history};
  auto head = storage::find_head_before(options_.result_db, id, position);
  return head ? std::move(*head) : storage::load_snapshot_origin(options_.db, id).head;
}

bool ProjectEvaluator::is_named_by_accept_file(const DirtySet::Range& dirty, Time begin_time) {
  if (dirty.short_shas.empty()) return false;
  const auto arrivals =
      storage::list_arrivals_after(options_.db, options_.project, SortKey::end(), {begin_time, Time::max()});
  return std::ranges::any_of(arrivals, [&](const AcceptFileArrival& arrival) {
    return !arrival.text.empty() &&
           std::ranges::any_of(parse_accept_file(arrival.text, arrival.name).entries, [&](const auto& entry) {
             return dirty.short_shas.contains(shorten_sha(entry.regression));
           });
  });
}

ProjectEvaluator::ChangedRange ProjectEvaluator::evaluate_base_history(History history) {
  const DirtySet::Range& dirty = options_.dirty.get_range({options_.project, history});
  if (dirty.begin == SortKey::end()) return {};
  storage::HistoryHead head = load_head(history, dirty.begin);
  const Time first_time = head.state.position_time;
  std::set<SeriesId>& changed_series = changed_series_[history];
  have_accept_files_changed_ |= is_named_by_accept_file(dirty, first_time);

  // For each series, how many more of its entries must come out unchanged before none can read a changed one.
  const std::size_t lookback_count = Lookback(history, options_.settings).get_max_entry_count() + 1;
  std::unordered_map<SeriesId, std::size_t> remaining_counts;
  const auto restart_counts = [&](const auto& all_series) {
    for (const SeriesId series : all_series) remaining_counts[series] = lookback_count;
  };
  const std::set<SeriesId> deleted_series = changed_series;
  std::optional<Time> converged_time;
  SortKey last_descendant;

  BuildQueue queue(options_.db, options_.project, history, std::max(dirty.begin, head.position.next()));
  while (const auto build = queue.pop()) {
    // A deleted entry may have been anywhere among the marked builds.
    if (head.position <= dirty.last) restart_counts(deleted_series);
    const bool is_whole =
        build->position >= dirty.whole_begin || (have_accept_files_changed_ && history == History::commits);
    // After a force push, a build reads entries from farther back.
    const bool skips_commits = build->base_time && *build->base_time < head.state.position_time;
    const IsStale is_stale = [&](SeriesId series) {
      return remaining_counts.contains(series) || (skips_commits && changed_series.contains(series));
    };
    auto [measured, evaluation] = evaluate_build(*build, is_whole ? IsStale() : is_stale, [&](const BuildInput& input) {
      return evaluate_base_build(input, head.state, head.verdict, options_.settings);
    });
    for (const auto& [series_measurement, result] : std::views::zip(measured.items, evaluation.series)) {
      const auto remaining = remaining_counts.find(series_measurement.series);
      const bool is_new_entry = result && result->entry.first_build_id == build->id;
      if (remaining != remaining_counts.end() && is_new_entry && --remaining->second == 0)
        remaining_counts.erase(remaining);
      if (is_whole) changed_series.insert(series_measurement.series);
    }
    const auto changed = save_series(*build, measured, evaluation);
    restart_counts(changed);
    changed_series.insert_range(changed);
    const bool has_head_changed = storage::save_verdict(options_.result_db, *build, evaluation);
    head = {
        .position = build->position, .verdict = std::move(evaluation.verdict), .state = std::move(evaluation.state)};

    if (has_head_changed || !remaining_counts.empty() || build->position < dirty.last || have_accept_files_changed_) {
      converged_time.reset();
      continue;
    }
    if (!converged_time) {
      converged_time = build->position_time;
      last_descendant =
          storage::find_last_descendant(options_.db, options_.project, first_time, build->position_time - Duration(1));
    }
    if (build->position < last_descendant) continue;
    loader_.clear_cache();
    return {.begin = dirty.begin, .last_position_time = build->position_time};
  }
  finish_base_history(history, head);
  return {.begin = dirty.begin, .is_whole = dirty.whole_begin != SortKey::end() || have_accept_files_changed_};
}

void ProjectEvaluator::finish_base_history(History history, const storage::HistoryHead& head) {
  const HistoryId id{options_.project, history};
  loader_.set_build({.history = history, .position = SortKey::end()});
  for (const SeriesId series : changed_series_[history]) {
    const auto ancestors = select_ancestors(loader_.load_entries(history, series, std::nullopt, false),
                                            Lookback(history, options_.settings));
    options_.sink.take_final_entries(id, loader_.get_series(series), ancestors,
                                     head.state.expected.find(series) != nullptr);
  }
  options_.sink.take_final_head(id, head);
  loader_.clear_cache();
}

void ProjectEvaluator::evaluate_branches(const ChangedRange& commits, const ChangedRange& scheduled) {
  const DirtySet::Range dirty = options_.dirty.get_branch_range(options_.project);
  const SortKey begin = std::min({dirty.begin, commits.begin, scheduled.begin});
  // A branch build is at most a month after its base commit.
  SortKey last = dirty.last;
  for (const ChangedRange* range : {&commits, &scheduled}) {
    if (range->begin == SortKey::end()) continue;
    last = std::max(
        last, range->last_position_time ? SortKey::create_after(*range->last_position_time + k_month) : SortKey::end());
  }
  std::map<History, storage::HistoryHead> heads;
  std::map<History, SortKey> head_positions;
  const auto get_state = [&](History history, const SortKey& position) -> const BaseState& {
    const SortKey head_position =
        storage::find_head_position_before(options_.result_db, {options_.project, history}, position);
    const auto [known, is_new] = head_positions.try_emplace(history, head_position);
    if (is_new || std::exchange(known->second, head_position) != head_position)
      heads[history] = load_head(history, position);
    return heads[history].state;
  };
  std::map<History, std::optional<Time>> oldest_base_times;
  std::set<BuildId> evaluated;

  BuildQueue queue(options_.db, options_.project, History::branch, begin);
  for (auto build = queue.pop(); build && build->position <= last; build = queue.pop()) {
    const auto reads = [&](const ChangedRange& range) {
      return build->position >= range.begin && build->get_base_time() <= range.last_position_time.value_or(Time::max());
    };
    const DirtySet::Range& own = options_.dirty.get_range(HistoryId::create(*build));
    const bool reads_change = reads(commits) || reads(scheduled) || build->position >= own.begin;
    if (!reads_change && evaluated.empty()) continue;
    // An attempt is evaluated with the ones before it.
    const BuildId earlier_id = storage::find_previous_attempt(options_.db, *build);
    if (!reads_change && !evaluated.contains(earlier_id)) continue;
    evaluated.insert(build->id);
    if (last != SortKey::end()) last = std::max(last, storage::find_last_attempt_position(options_.db, *build));

    const bool is_whole = build->position >= own.whole_begin || (reads(commits) && commits.is_whole) ||
                          (reads(scheduled) && scheduled.is_whole);
    const IsStale is_stale = [&](SeriesId series) {
      return std::ranges::any_of(changed_series_, [&](const auto& entry) { return entry.second.contains(series); });
    };
    const auto earlier_verdict = storage::find_attempt_verdict(options_.result_db, earlier_id);
    BranchContext context{.commits = get_state(History::commits, build->position),
                          .scheduled = get_state(History::scheduled, build->position),
                          .earlier_verdict = earlier_verdict ? &*earlier_verdict : nullptr};
    const History base_history = context.commits.expected.series.empty() ? History::scheduled : History::commits;
    if (!oldest_base_times.contains(base_history))
      oldest_base_times[base_history] =
          storage::load_snapshot_origin(options_.db, {options_.project, base_history}).oldest_base_time;
    context.oldest_base_time = oldest_base_times[base_history];
    auto [measured, evaluation] = evaluate_build(*build, is_whole ? IsStale() : is_stale, [&](const BuildInput& input) {
      return evaluate_branch_build(input, context, options_.settings);
    });
    changed_series_[History::branch].insert_range(save_series(*build, measured, evaluation));
    storage::save_verdict(options_.result_db, *build, evaluation);
  }
}

void ProjectEvaluator::run() {
  const ChangedRange commits = evaluate_base_history(History::commits);
  const ChangedRange scheduled = evaluate_base_history(History::scheduled);
  evaluate_branches(commits, scheduled);
}

}  // namespace tidemark
