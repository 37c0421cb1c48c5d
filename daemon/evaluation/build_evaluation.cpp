#include "evaluation/build_evaluation.h"

#include <algorithm>
#include <ranges>

#include "evaluation/ancestry.h"
#include "evaluation/attempts.h"
#include "evaluation/series_evaluation.h"
#include "evaluation/test_strategy.h"
#include "evaluation/verdict_builder.h"
#include "model/commit.h"
#include "parsers/url.h"
#include "util/hash.h"

namespace tidemark {
namespace {

// Whether the job names ancestors and the nearest of them, which is its base commit, is not measured.
bool has_unmeasured_base(const BuildInput& input) {
  const auto& ancestors = input.metadata.ancestors;
  const auto is_other = [&](const std::string& sha) {
    return !input.build.sha || !is_same_commit(sha, *input.build.sha);
  };
  const auto nearest = std::ranges::find_if(ancestors, is_other);
  return nearest != ancestors.end() && *nearest != input.build.base_sha;
}

// What base builds and branch builds share.
class BuildEvaluator {
 public:
  BuildEvaluator(const BuildInput& input, const ExpectedSeriesSet& expected, const Verdict* earlier,
                 const GateSettings& settings)
      : input_(input), expected_(expected), settings_(settings), files_(input), builder_(input, files_, earlier) {
    const Build& build = input.build;
    rejection_z_ = compute_check_rejection_z(builder_.count_series(), settings);
    context_.add(rejection_z_, is_base_measured_, earlier != nullptr, build.time, build.first_attempt_id,
                 build.metadata_hash, build.base_time);
    for (const std::string& name : builder_.get_verdict().accept_files) context_.add(name);
    for (const Waiver& waiver : input.waivers) context_.add(waiver.series, waiver.kind, waiver.value, waiver.size);
  }

  VerdictBuilder& get_builder() { return builder_; }
  Hash& get_context() { return context_; }

  // `select_history` fills in the entries that the series is compared with, and returns the ancestors.
  template <class SelectHistory>
  void evaluate_all_series(const SelectHistory& select_history) {
    result_.series.reserve(input_.measurements.size());
    for (const auto& [id, measurement] : input_.measurements) {
      const ConfiguredSeries& series = input_.source.get_series(id);
      auto& evaluation = result_.series.emplace_back();
      if (measurement.count_all_runs() == 0 || series.rules.ignored.whole_page) continue;
      SeriesInput input{.build = input_.build,
                        .measurement = measurement,
                        .rules = series.rules,
                        .strategy = get_strategy(settings_),
                        .rejection_z = rejection_z_,
                        .command_waivers = select_command_waivers(id),
                        .accepted_before = find_accepted_before(series)};
      auto ancestors = select_history(id, input);
      const SeriesId renamed_from = ancestors.empty() ? find_renamed_series(series) : SeriesId::none;
      if (renamed_from != SeriesId::none) {
        const auto entries = input_.source.load_entries(History::commits, renamed_from, input_.build.base_time, false);
        ancestors = select_ancestors(entries, Lookback(input_.build.history, settings_));
      }
      input.ancestors = ancestors;
      const bool has_scheduled_reference =
          !input_.build.is_base() && !ancestors.empty() && ancestors.front()->is_scheduled;
      input.is_base_measured =
          has_scheduled_reference ||
          (is_base_measured_ && (ancestors.empty() || ancestors.front()->get_position_time() >= base_position_time_));
      if (!ancestors.empty()) input.file_waivers = ancestors.front()->state.pending_waivers;
      input.file_waivers.append_range(
          files_.collect_waivers(series, ancestors.empty() ? get_own_commit_key() : ancestors.front()->arrival));
      evaluation = evaluate_series(input, settings_);
      if (renamed_from != SeriesId::none) evaluation->entry.renamed_from = renamed_from;
    }
    builder_.add_series(result_.series);
  }

  void set_base_position_time(Time time) {
    base_position_time_ = time;
    context_.add(time);
  }

  // Whether an accept or an accept file says that the series is gone on purpose.
  bool is_removed(const ExpectedSeries& series) {
    const auto waivers = files_.collect_waivers(input_.source.get_series(series.id), series.last_arrival);
    return std::ranges::contains(waivers, WaiverKind::gone_series, &Waiver::kind) ||
           std::ranges::contains(select_command_waivers(series.id), WaiverKind::gone_series, &Waiver::kind);
  }

  [[nodiscard]] AcceptedBefore find_accepted_before(const Series& series) const {
    AcceptedBefore accepted;
    for (const Decision& decision : input_.accepts_before) {
      if (!decision.page.empty() && !matches_page_name(decision.page, series.page)) continue;
      for (const Metric metric : settings_.tracked_metrics) {
        if (decision.metric.value_or(metric) == metric)
          accepted.metrics[metric] = std::max(accepted.metrics[metric], decision.before);
      }
      if (!decision.metric) accepted.whole_series = std::max(accepted.whole_series, decision.before);
    }
    return accepted;
  }

  BuildEvaluation finish(std::vector<SeriesId> missing, std::span<const SeriesId> removed) {
    result_.verdict = builder_.finish(!expected_.series.empty(), std::move(missing), removed);
    result_.arrivals = files_.get_arrivals();
    result_.context_hash = context_.value();
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::span<const Waiver> select_command_waivers(SeriesId series) const {
    return std::ranges::equal_range(input_.waivers, series, {}, &Waiver::series);
  }

  // Just before every attempt of the build's commit. Older accept files are not about a series that is new in it.
  [[nodiscard]] ArrivalKey get_own_commit_key() const { return {input_.build.position_time, Time::min()}; }

  [[nodiscard]] SeriesId find_renamed_series(const Series& series) const {
    if (input_.metadata.accept_files.empty() || input_.build.history == History::scheduled) return SeriesId::none;
    return files_.find_renamed_series(
        series, std::vector(std::from_range, expected_.series | std::views::transform(&ExpectedSeries::id)));
  }

  const BuildInput& input_;
  const ExpectedSeriesSet& expected_;
  const GateSettings& settings_;
  AcceptFiles files_;
  VerdictBuilder builder_;
  bool is_base_measured_ = !has_unmeasured_base(input_);
  double rejection_z_ = 0;
  Time base_position_time_ = Time::min();
  Hash context_;
  BuildEvaluation result_;
};

// A batch has no commit to tell by. It is another attempt of the one before if it soon measures just what that asked
// for.
bool retries_batch(const BuildInput& input, const BaseState& state, const Verdict& previous_verdict) {
  const auto is_suspect = [&](SeriesId id) {
    const SeriesVerdict* series = previous_verdict.find(id);
    return series != nullptr && series->is_suspect;
  };
  return input.build.history == History::scheduled &&
         input.build.position_time - state.last_run_time < k_retry_period &&
         (!input.measurements.empty() || !input.kept_series.empty()) &&
         std::ranges::all_of(input.measurements, is_suspect, &SeriesMeasurement::series) &&
         std::ranges::all_of(input.kept_series, is_suspect, &SeriesVerdict::series);
}

bool has_page(const ExpectedSeriesSet& expected, SeriesId series, HistorySource& source) {
  const std::string& page = source.get_series(series).page;
  return std::ranges::any_of(expected.series,
                             [&](const ExpectedSeries& other) { return source.get_series(other.id).page == page; });
}

}  // namespace

BuildEvaluation evaluate_base_build(const BuildInput& input, const BaseState& state, const Verdict& previous_verdict,
                                    const GateSettings& settings) {
  const Build& build = input.build;
  const bool is_same_commit =
      previous_verdict.commit == build.first_attempt_id || retries_batch(input, state, previous_verdict);
  BuildEvaluator evaluator(input, state.expected, is_same_commit ? &previous_verdict : nullptr, settings);
  evaluator.get_context().add(build.position_time);
  if (build.base_time) evaluator.set_base_position_time(*build.base_time);
  evaluator.evaluate_all_series([&](SeriesId series, SeriesInput& series_input) {
    const HistoryEntry* previous = series_input.previous_entry = input.source.find_previous_entry(series);
    const bool is_retry = previous != nullptr && is_retry_on_base(*previous, build);
    const bool follows_own_commit = previous != nullptr && previous->commit_id == build.first_attempt_id;
    series_input.earlier_attempt = is_retry ? previous : nullptr;
    const auto base_time = is_retry ? previous->base_time : build.base_time;
    const auto entries = input.source.load_entries(
        build.history, series, follows_own_commit && !is_retry ? std::nullopt : base_time, is_retry);
    return select_ancestors(entries, Lookback(build.history, settings));
  });

  VerdictBuilder& builder = evaluator.get_builder();
  BaseState next = state;
  next.last_run_time = build.measured;
  std::vector<SeriesId> missing;
  std::vector<SeriesId> removed;
  if (builder.has_runs()) {
    const Verdict& verdict = builder.get_verdict();
    next.expected.add_build(verdict, build, verdict.commit != state.commit_id,
                            [&](SeriesId series) { return builder.is_intended(series); });
    next.commit_id = verdict.commit;
    next.position_time = build.position_time;
    for (const ExpectedSeries& series : next.expected.series) {
      if (verdict.find(series.id) == nullptr && evaluator.is_removed(series)) removed.push_back(series.id);
    }
    for (const SeriesId id : next.expected.find_missing(verdict, build)) {
      if (std::ranges::binary_search(removed, id) || !builder.is_intended(id)) continue;
      ExpectedSeries& series = *std::ranges::lower_bound(next.expected.series, id, {}, &ExpectedSeries::id);
      series.missing_since = series.missing_since.value_or(build.time);
      const bool is_accepted =
          series.absence_count >= k_min_window_size &&
          series.missing_since <= evaluator.find_accepted_before(input.source.get_series(id)).whole_series;
      if (is_accepted) removed.insert(std::ranges::lower_bound(removed, id), id);
      if (!is_accepted) missing.push_back(id);
    }
    std::erase_if(next.expected.series,
                  [&](const ExpectedSeries& series) { return std::ranges::binary_search(removed, series.id); });
  }
  BuildEvaluation evaluation = evaluator.finish(std::move(missing), removed);
  evaluation.state = std::move(next);
  return evaluation;
}

BuildEvaluation evaluate_branch_build(const BuildInput& input, const BranchContext& context,
                                      const GateSettings& settings) {
  const Build& build = input.build;
  if (context.oldest_base_time > build.get_base_time()) {
    return {
        .verdict = {.attempt_group_id = build.id, .errors = {errors::OlderThanSnapshot{build.base_time.has_value()}}},
        .series = std::vector<std::optional<SeriesEvaluation>>(input.measurements.size())};
  }
  // Without a commit, the next build may be other code: it can settle a suspect page, but inherits no failure. A pull
  // request that has been merged with another commit of the base branch is other code too.
  const Verdict* earlier = context.earlier_verdict;
  const auto& ancestors = input.metadata.ancestors;
  const bool is_rebuilt = earlier != nullptr && !earlier->parent.empty() && !ancestors.empty() &&
                          !is_same_commit(earlier->parent, ancestors.front());
  if (is_rebuilt || (earlier != nullptr && !build.sha && earlier->status != Status::suspect)) earlier = nullptr;

  const ExpectedSeriesSet& committed = context.commits.expected;
  const ExpectedSeriesSet& expected = committed.series.empty() ? context.scheduled.expected : committed;
  BuildEvaluator evaluator(input, expected, earlier, settings);
  evaluator.get_context().add(context.commits.last_run_time, context.scheduled.last_run_time, committed.series.size());
  // A snapshot's state may be of a later time than the build, and then tells nothing of the base commit.
  const Time latest_commit_time =
      context.commits.position_time <= build.position_time ? context.commits.position_time : Time::min();
  evaluator.set_base_position_time(build.base_time.value_or(latest_commit_time));
  evaluator.evaluate_all_series([&](SeriesId series, SeriesInput& series_input) {
    const SeriesVerdict* known = earlier == nullptr ? nullptr : earlier->find(series);
    if (known != nullptr) series_input.earlier_attempt = input.source.load_attempt(known->last_attempt_id, series);
    auto entries = input.source.load_entries(History::commits, series, build.base_time, false);
    const bool has_values = !entries.empty() && entries.back().state.has_values;
    // The scheduled builds stand in only for a page that no commit has.
    if (!has_values && !context.scheduled.expected.series.empty() && !has_page(committed, series, input.source)) {
      entries = input.source.load_entries(History::scheduled, series, build.base_time, false);
    } else if (has_values && build.base_time && entries.back().has_pending_shift()) {
      series_input.successors = input.source.load_successors(series, *build.base_time);
    }
    return select_ancestors(entries, Lookback(build.history, settings));
  });

  VerdictBuilder& builder = evaluator.get_builder();
  std::vector<SeriesId> missing;
  std::vector<SeriesId> removed;
  for (const SeriesId id : expected.find_missing(builder.get_verdict(), build)) {
    if (builder.is_intended(id)) (evaluator.is_removed(*expected.find(id)) ? removed : missing).push_back(id);
  }
  return evaluator.finish(std::move(missing), removed);
}

}  // namespace tidemark
