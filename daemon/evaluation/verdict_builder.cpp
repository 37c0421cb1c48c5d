#include "evaluation/verdict_builder.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>

#include "parsers/page_pattern.h"

namespace tidemark {
namespace {

// Of two results for one series, it keeps that of `preferred`.
std::vector<SeriesVerdict> merge_series(std::span<const SeriesVerdict> preferred,
                                        std::span<const SeriesVerdict> others) {
  std::vector<SeriesVerdict> merged;
  merged.reserve(preferred.size() + others.size());
  std::ranges::set_union(preferred, others, std::back_inserter(merged), {}, &SeriesVerdict::series,
                         &SeriesVerdict::series);
  return merged;
}

SeriesVerdict update_series_verdict(SeriesVerdict verdict, const SeriesEvaluation& evaluation, BuildId build_id) {
  const bool is_first = verdict.last_attempt_id == BuildId::none;
  verdict.last_attempt_id = build_id;
  verdict.is_pooled = evaluation.entry.first_build_id != build_id;
  verdict.has_values = evaluation.entry.state.has_values;
  verdict.is_newly_broken = evaluation.is_newly_broken;
  // A failure stands until later runs clear it.
  if (evaluation.has_fault && verdict.status == Status::fail) return verdict;
  verdict.build = build_id;
  verdict.status = evaluation.checks.empty() ? std::nullopt : std::optional(evaluation.entry.status);
  verdict.is_new = evaluation.is_new && (is_first || verdict.is_new || verdict.is_pooled);
  verdict.is_suspect = evaluation.entry.is_suspect;
  verdict.control_use = evaluation.control_use;
  return verdict;
}

}  // namespace

VerdictBuilder::VerdictBuilder(const BuildInput& input, const AcceptFiles& files, const Verdict* earlier)
    : input_(input), files_(files), earlier_(earlier), verdict_{.commit = input.build.first_attempt_id} {
  if (earlier != nullptr) {
    verdict_.commit = earlier->commit;
    verdict_.parent = earlier->parent;
    verdict_.accept_files = earlier->accept_files;
  }
  if (!input.metadata.ancestors.empty()) verdict_.parent = input.metadata.ancestors.front();
  for (std::string& name : files.list_new_names()) {
    if (!std::ranges::contains(verdict_.accept_files, name)) verdict_.accept_files.push_back(std::move(name));
  }
  // A later attempt can add to the intended pages, and take nothing from them.
  if (earlier == nullptr || !earlier->pages.empty()) {
    std::set<std::string> pages(std::from_range, input.metadata.pages);
    if (earlier != nullptr) pages.insert_range(earlier->pages);
    verdict_.pages.assign_range(pages);
  }
}

std::size_t VerdictBuilder::count_series() const {
  const auto is_unseen = [&](SeriesId series) { return earlier_ == nullptr || earlier_->find(series) == nullptr; };
  return (earlier_ == nullptr ? 0 : earlier_->series.size()) +
         std::ranges::count_if(input_.measurements, is_unseen, &SeriesMeasurement::series) +
         std::ranges::count_if(input_.kept_series, is_unseen, &SeriesVerdict::series);
}

void VerdictBuilder::add_series(std::span<const std::optional<SeriesEvaluation>> evaluations) {
  std::vector<SeriesVerdict> evaluated;
  evaluated.reserve(evaluations.size());
  for (const auto& [measured, evaluation] : std::views::zip(input_.measurements, evaluations)) {
    const SeriesVerdict* known = earlier_ == nullptr ? nullptr : earlier_->find(measured.series);
    SeriesVerdict verdict = known == nullptr ? SeriesVerdict{.series = measured.series} : *known;
    verdict.listed_by = input_.build.id;
    verdict.has_runs = measured.measurement.count_all_runs() > 0;
    evaluated.push_back(evaluation ? update_series_verdict(verdict, *evaluation, input_.build.id) : verdict);
  }
  verdict_.series = merge_series(evaluated, input_.kept_series);
  has_runs_ = std::ranges::any_of(verdict_.series, &SeriesVerdict::has_runs);
  if (earlier_ != nullptr) verdict_.series = merge_series(verdict_.series, earlier_->series);
}

bool VerdictBuilder::is_intended(SeriesId series) const {
  return verdict_.pages.empty() || matches_any(verdict_.pages, input_.source.get_series(series).page);
}

bool VerdictBuilder::measures_again() const {
  return std::ranges::any_of(earlier_->series, [&](const SeriesVerdict& known) {
    return known.build != BuildId::none && verdict_.find(known.series)->last_attempt_id == input_.build.id;
  });
}

// The same reports again, or a re-run that someone has excluded.
bool VerdictBuilder::adds_nothing() const {
  const bool has_series = !input_.measurements.empty() || !input_.kept_series.empty();
  return earlier_ != nullptr && !has_runs_ && (!input_.build.has_own_runs() || has_series);
}

bool VerdictBuilder::joins_attempt_group() const {
  if (earlier_ == nullptr) return false;
  const bool is_shard = has_runs_ && !measures_again();
  const bool is_retry =
      earlier_->status <= Status::suspect && (!has_runs_ || std::ranges::any_of(verdict_.series, [&](auto& series) {
        return series.last_attempt_id == input_.build.id && series.is_pooled;
      }));
  return is_shard || adds_nothing() || (is_retry && earlier_->attempt_count < k_max_attempts);
}

// Pages that the base has measured are missed by their series.
void VerdictBuilder::find_unmeasured_pages(std::span<const SeriesId> missing, std::span<const SeriesId> removed) {
  auto pages = verdict_.pages;
  const auto remove_patterns = [&](SeriesId series) {
    std::erase_if(pages, [&](const std::string& pattern) {
      return matches_page(pattern, input_.source.get_series(series).page);
    });
  };
  std::ranges::for_each(verdict_.series, remove_patterns, &SeriesVerdict::series);
  std::ranges::for_each(missing, remove_patterns);
  std::ranges::for_each(removed, remove_patterns);
  if (!pages.empty()) verdict_.errors.emplace_back(errors::NotMeasured{std::move(pages)});
}

void VerdictBuilder::find_errors(bool has_base_series, std::vector<SeriesId> missing,
                                 std::span<const SeriesId> removed) {
  const auto has_series = [&](const auto& predicate) { return std::ranges::any_of(verdict_.series, predicate); };
  // An earlier attempt's bad file counts for as long as that attempt's checks do.
  for (const EvaluationError& known : earlier_ == nullptr ? std::span<const EvaluationError>() : earlier_->errors) {
    const auto* unread = std::get_if<errors::UnreadFile>(&known);
    if (unread != nullptr && has_series([&](auto& series) { return series.build == unread->build; }))
      verdict_.errors.push_back(known);
  }
  // A re-run that gave nothing must not hide behind an earlier attempt.
  const bool is_broken = has_series([](auto& series) { return series.status == Status::broken; });
  if (!has_runs_ || (input_.build.clean_run_count == 0 && is_broken)) {
    verdict_.errors.emplace_back(errors::NoCleanRun());
    return;
  }
  if (!has_series([](auto& series) { return series.status.has_value(); }))
    verdict_.errors.emplace_back(errors::NoGatedMetric());

  // Only the first pages of a history have nothing to be compared with, or new ones that the job has named.
  const bool is_all_new = !has_series([](auto& series) { return series.build != BuildId::none && !series.is_new; });
  const bool may_be_all_new = input_.build.is_base() || (!verdict_.pages.empty() && has_base_series);
  if (is_all_new && (!may_be_all_new || !missing.empty())) verdict_.errors.emplace_back(errors::NothingToCompare());
  if (!verdict_.pages.empty()) find_unmeasured_pages(missing, removed);
  if (!missing.empty()) verdict_.errors.emplace_back(errors::Missing{std::move(missing), input_.build.id});
}

Verdict VerdictBuilder::finish(bool has_base_series, std::vector<SeriesId> missing, std::span<const SeriesId> removed) {
  if (adds_nothing()) {
    verdict_.errors = earlier_->errors;
  } else {
    find_errors(has_base_series, std::move(missing), removed);
  }
  for (const std::span<const BadFile> files : {std::span(files_.get_bad_files()), input_.bad_files}) {
    for (const BadFile& file : files) verdict_.errors.emplace_back(errors::UnreadFile{file, input_.build.id});
  }
  verdict_.update_status();
  const bool joins = joins_attempt_group();
  verdict_.attempt_group_id = joins ? earlier_->attempt_group_id : input_.build.id;
  verdict_.attempt_count = joins ? earlier_->attempt_count + (measures_again() ? 1 : 0) : 1;
  return std::move(verdict_);
}

}  // namespace tidemark
