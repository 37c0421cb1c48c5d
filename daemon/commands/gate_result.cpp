#include "commands/gate_result.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "labeling/duplicates.h"
#include "materialize/upload_labeler.h"
#include "messages/names.h"
#include "model/commit.h"
#include "parsers/url.h"
#include "storage/artifacts.h"
#include "storage/verdicts.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {
namespace {

// Each series has the checks of the last attempt that measured it.
std::vector<storage::CheckRow> load_latest_checks(storage::Database& db, const Verdict& verdict) {
  std::set<BuildId> attempts;
  for (const SeriesVerdict& series : verdict.series) attempts.insert(series.build);
  std::vector<storage::CheckRow> checks;
  for (const BuildId attempt : attempts) {
    for (auto& check : storage::load_checks(db, attempt)) {
      const SeriesVerdict* series = verdict.find(check.series);
      if (series != nullptr && series->build == attempt) checks.push_back(std::move(check));
    }
  }
  sort_checks(checks);
  return checks;
}

void name_series(storage::Database& db, const Verdict& verdict, GateResult& result) {
  for (const EvaluationError& error : verdict.errors) {
    if (const auto* missing = std::get_if<errors::Missing>(&error)) {
      result.missing_in_build = missing->build;
      for (const SeriesId series : missing->series) result.missing_series.push_back(storage::load_series(db, series));
    }
  }
  if (verdict.status <= Status::broken) result.base_series = storage::load_base_series(db, result.build->project);
  for (const SeriesVerdict& series : verdict.series) {
    if (series.is_new && !verdict.errors.empty()) result.new_series.push_back(storage::load_series(db, series.series));
  }
  for (auto* list : {&result.missing_series, &result.new_series, &result.base_series}) {
    std::ranges::sort(*list, {}, [](const Series& series) { return std::tie(series.page, series.lab); });
  }
}

void find_suspect_pages(storage::Database& db, const Verdict& verdict, GateResult& result) {
  for (const SeriesVerdict& series : verdict.series) {
    if (series.is_suspect)
      result.suspect_pages.append_range(storage::load_loaded_pages(db, series.build, series.series) |
                                        std::views::as_rvalue);
  }
  std::set<std::string> urls;
  for (const auto& page : result.suspect_pages) urls.insert(restore_components(page.url, page.stripped_components));
  result.retry_urls.assign_range(urls);
}

void find_undecided_pages(storage::Database& db, const Verdict& verdict, GateResult& result) {
  const Build& build = *result.build;
  const bool lacks_base = !build.is_base() && !verdict.parent.empty() &&
                          (!is_same_commit(build.base_sha, verdict.parent) ||
                           std::ranges::any_of(verdict.errors, [](const EvaluationError& error) {
                             return std::holds_alternative<errors::NothingToCompare>(error);
                           }));
  std::set<SeriesId> inconclusive;
  std::set<SeriesId> confounded;
  for (const storage::CheckRow& check : result.checks) {
    if (check.status != Status::broken) continue;
    if (check.diagnostics.reason_code == ReasonCode::inconclusive) inconclusive.insert(check.series);
    if (is_confounder(check.diagnostics.reason_code)) confounded.insert(check.series);
  }
  for (const SeriesVerdict& series : verdict.series) {
    const bool has_controls = series.control_use == ControlUse::used;
    const bool lacks_controls = series.control_use == ControlUse::none;
    const bool is_undecided =
        series.is_suspect || ((has_controls || lacks_controls) && inconclusive.contains(series.series)) ||
        (lacks_controls &&
         (confounded.contains(series.series) || (lacks_base && series.is_new && series.status == Status::warming)));
    if (!is_undecided) continue;
    for (storage::LoadedPage& page : storage::load_loaded_pages(db, series.build, series.series)) {
      result.undecided_pages.push_back({.url = std::move(page.url),
                                        .form_factor = storage::load_series(db, series.series).form_factor,
                                        .is_suspect = series.is_suspect,
                                        .has_controls = has_controls});
    }
  }
  std::ranges::sort(result.undecided_pages, {}, [](const auto& page) { return std::tie(page.url, page.form_factor); });
}

void restrict_to_form_factor(storage::Database& db, FormFactor form_factor, Verdict& verdict) {
  const auto is_other = [&](SeriesId series) { return storage::load_series(db, series).form_factor != form_factor; };
  std::erase_if(verdict.series, [&](const SeriesVerdict& series) { return is_other(series.series); });
  for (EvaluationError& error : verdict.errors) {
    if (auto* missing = std::get_if<errors::Missing>(&error)) std::erase_if(missing->series, is_other);
  }
  std::erase_if(verdict.errors, [](const EvaluationError& error) {
    const auto* missing = std::get_if<errors::Missing>(&error);
    return missing != nullptr && missing->series.empty();
  });
  if (verdict.series.empty() && verdict.errors.empty())
    verdict.errors.emplace_back(errors::NotMeasured{{fmt::format("a page on {}", get_name(form_factor))}});
  verdict.update_status();
}

}  // namespace

void sort_checks(std::vector<storage::CheckRow>& checks) {
  std::ranges::sort(checks, {},
                    [](const auto& check) { return std::tie(check.status, check.page, check.lab, check.metric); });
}

void GateResult::add(QueryError error) {
  query_errors.push_back(std::move(error));
  status = std::min(status, Status::broken);
}

bool GateResult::allows(const EvaluationError& error) const {
  return exit_code_policy.missing && std::holds_alternative<errors::Missing>(error);
}

std::vector<const GateResult*> GateResult::list_project_results() const {
  std::vector<const GateResult*> all = {this};
  for (const GateResult& other : other_projects) all.push_back(&other);
  return all;
}

ExitCode GateResult::get_exit_code() const {
  for (const ExitCode worst : {ExitCode::fail, ExitCode::unjudged, ExitCode::retry}) {
    if (std::ranges::contains(list_project_results(), worst, &GateResult::get_own_exit_code)) return worst;
  }
  return ExitCode::ok;
}

ExitCode GateResult::get_own_exit_code() const {
  const bool is_only_missing = !errors.empty() && !checks.empty() && query_errors.empty() &&
                               std::ranges::all_of(errors, [&](const EvaluationError& error) { return allows(error); });
  switch (is_only_missing && status == Status::broken ? checks.front().status : status) {
    case Status::fail:
      return ExitCode::fail;
    case Status::broken:
      return ExitCode::unjudged;
    case Status::suspect:
      return exit_code_policy.suspect ? ExitCode::ok : ExitCode::retry;
    default:
      return ExitCode::ok;
  }
}

bool GateResult::may_resolve_by_waiting() const {
  return std::ranges::any_of(other_projects, &GateResult::may_resolve_by_waiting) ||
         std::ranges::any_of(errors, [](const EvaluationError& error) {
           const auto* unread = std::get_if<errors::UnreadFile>(&error);
           return unread != nullptr && unread->file.status == ArtifactStatus::incomplete;
         });
}

GateResult load_gate_result(storage::Database& db, const std::vector<Build>& builds,
                            std::span<const storage::DriftRow> drift, std::optional<FormFactor> form_factor) {
  Verdict verdict = storage::load_group_verdict(db, builds.back().id);
  if (form_factor) restrict_to_form_factor(db, *form_factor, verdict);
  // Uploading the same reports again is no newer measurement.
  const auto last_with_runs = std::ranges::find_last_if(builds, &Build::has_own_runs);
  const Build& latest = last_with_runs.empty() ? builds.back() : last_with_runs.front();

  GateResult result{.title = get_build_title(latest),
                    .status = verdict.status,
                    .build = latest,
                    .checks = load_latest_checks(db, verdict),
                    .errors = verdict.errors};
  name_series(db, verdict, result);
  find_suspect_pages(db, verdict, result);
  find_undecided_pages(db, verdict, result);
  result.attempt_count = verdict.attempt_count;
  for (const SeriesVerdict& series : verdict.series) result.control_uses.insert(series.control_use);
  result.base_commit = verdict.parent;
  result.accept_files = verdict.accept_files;
  result.slowdown_factor = storage::load_median_slowdown_factor(db, latest.id);
  result.invalid_run_groups = storage::load_invalid_run_groups(db, latest.id);
  std::erase_if(result.invalid_run_groups, [](const auto& group) { return group.reason == k_same_run_reason; });
  result.drift.assign_range(drift);
  const History history = HistoryId::create(latest).get_base_history().kind;
  std::erase_if(result.drift, [&](const auto& row) {
    return verdict.find(row.series.id) == nullptr || row.history != history || row.since > latest.time;
  });
  return result;
}

GateResult load_combined_gate_result(storage::Database& db, const ProjectBuilds& projects,
                                     std::span<const storage::DriftRow> drift, std::optional<FormFactor> form_factor) {
  std::vector<GateResult> results;
  for (const auto& [project, builds] : projects) results.push_back(load_gate_result(db, builds, drift, form_factor));
  std::ranges::stable_sort(results, {}, &GateResult::status);
  GateResult worst = std::move(results.front());
  worst.other_projects.append_range(results | std::views::drop(1) | std::views::as_rvalue);
  return worst;
}

GateResult create_missing_build_result(const Materializer& materializer, const std::string& title, QueryError error) {
  constexpr std::int64_t k_max_files = 1000;
  GateResult result{.title = title, .query_errors = {std::move(error)}};
  UploadLabeler upload_labeler(materializer.get_db(), materializer.get_settings().assignment);
  for (const auto& bad : storage::load_bad_artifacts_since(materializer.get_db(), Time(), k_max_files)) {
    const LabeledUpload& source = upload_labeler.get_labeled_upload(bad.upload);
    const auto& sha = source.label.sha;
    const std::string path = join_path(storage::load_root_path(materializer.get_db(), source.upload.root), bad.path);
    // A file without a commit may be an archive, a directory or a build.json that would have named this one.
    const bool matches = title.starts_with('/')
                             ? is_within(path, title)
                             : !sha || source.is_deferred() || is_same_commit(*sha, to_lower_case(title));
    if (matches) result.errors.emplace_back(errors::UnreadFile{bad.get_file()});
  }
  return result;
}

}  // namespace tidemark
