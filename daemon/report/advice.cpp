#include "report/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <set>
#include <span>
#include <variant>

#include "commands/accept.h"
#include "evaluation/parameters.h"
#include "messages/names.h"
#include "model/commit.h"
#include "report/escape.h"
#include "util/text.h"

namespace tidemark {
namespace {

using IsSelected = std::function<bool(const AcceptedItem&)>;

// Returns the commands that accept the selected items and no others.
std::string format_accept_commands(const GateResult& result, const IsSelected& is_selected) {
  // A commit may be in several projects, but a build name from a snapshot is unknown to its source.
  const Build& build = *result.build;
  const std::string name =
      build.project != k_default_project && !result.snapshot_age ? build.name : get_short_name(build);
  const auto items = list_acceptable_items(result, {});
  std::set<std::string_view> pages_with_unselected_items;
  for (const AcceptedItem& item : items) {
    if (!is_selected(item)) pages_with_unselected_items.insert(item.page);
  }
  std::vector<std::string> commands;
  std::set<std::string> known_flags;
  for (const AcceptedItem& item : items | std::views::filter(is_selected)) {
    std::string flags;
    if (!pages_with_unselected_items.empty()) flags = " --page " + quote_for_shell(item.page);
    if (pages_with_unselected_items.contains(item.page) && item.waiver.metric)
      flags += " --metric " + quote_for_shell(get_name(*item.waiver.metric));
    if (known_flags.insert(flags).second)
      commands.push_back(fmt::format("tidemark accept {}{} --reason ...", name, flags));
  }
  return commands.empty() ? fmt::format("tidemark accept {} --reason ...", name) : format_list(commands);
}

std::string format_accept_commands(const GateResult& result, WaiverKind kind) {
  return format_accept_commands(result, [=](const AcceptedItem& item) { return item.waiver.kind == kind; });
}

// What to do about the checks that have one of `reason_codes` and `status`.
struct Advice {
  Status status{};
  std::vector<ReasonCode> reason_codes;
  std::string next_step;
  std::string_view accept_condition;  // Empty if no accept is offered.
};

std::vector<Advice> list_possible_advice(const GateResult& result) {
  using enum ReasonCode;
  constexpr std::string_view k_if_intentional = "If the change is intentional";
  const std::string base_commit = result.base_commit.empty() ? "" : " " + shorten_sha(result.base_commit);
  return {{Status::fail, {regression, creep}, "Fix the regression.", "If it is intentional"},
          {Status::broken,
           {runs_failed, too_few_runs, timed_out, redirected, may_be_empty, metric_lost},
           "Fix the page or the lab, and measure again.",
           k_if_intentional},
          {Status::broken,
           {unmeasured_base},
           fmt::format("Measure its base commit{} on the base branch, or pass its runs with --control.", base_commit),
           k_if_intentional},
          {Status::broken,
           {inconclusive, no_reference},
           "Measure with more runs, or with runs of the base commit in --control.",
           k_if_intentional},
          {Status::broken, {base_unsettled}, "Measure the base branch's commit again, and then this one."},
          {Status::broken, {machine_too_slow}, "Measure when the machine is less busy.", "If it is this slow for good"},
          {Status::broken, {new_tools}, "Measure with the base branch's versions.", "If the new ones are intentional"}};
}

// Formats each kind of error.
struct ErrorFormatter {
  const GateResult& result;

  ErrorMessage operator()(const errors::UnreadFile& unread) const {
    return {describe(unread.file), unread.file.status == ArtifactStatus::incomplete
                                       ? "let its upload finish (gate --wait), upload it again, or delete it"
                                       : "replace it or delete it"};
  }

  ErrorMessage operator()(errors::NoCleanRun /*unused*/) const {
    if (result.invalid_run_groups.empty())
      return {"it has no clean run", "gate it on the database that this one was copied from"};
    const auto& largest_group = *std::ranges::max_element(result.invalid_run_groups, {}, &storage::RunGroup::run_count);
    std::string next_step = "fix the page or the lab, and measure again";
    if (largest_group.outcome == Outcome::duplicate)
      next_step = "measure this build itself, and clear old reports out of the upload";
    if (largest_group.outcome == Outcome::bad_sha)
      next_step = "upload it under a good commit, or take the exclusion back";
    if (largest_group.outcome == Outcome::off_profile)
      next_step = "measure under the profile, or enable this lab with `profiles`";
    return {fmt::format("it has no clean run ({}: {})", get_name(largest_group.outcome), largest_group.reason),
            next_step};
  }

  ErrorMessage operator()(errors::NoGatedMetric /*unused*/) const {
    return {"its runs have none of the gated metrics", "check gate.metrics"};
  }

  ErrorMessage operator()(errors::NothingToCompare /*unused*/) const {
    const Build& build = *result.build;
    if (result.base_series.empty() || result.new_series.empty()) {
      return {fmt::format("'{}' is not a base branch, and project '{}' has no base build to compare it with",
                          build.branch, build.project),
              "upload a build of the base branch; or, if the path was misread, set drop.layout or base_branches"};
    }
    const Series& series = result.new_series.front();
    const auto other_lab = std::ranges::find_if(
        result.base_series, [&](const Series& base) { return base.page == series.page && base.lab != series.lab; });
    if (other_lab != result.base_series.end()) {
      return {fmt::format("its lab is new: the base branch measured {} as '{}', not '{}'", series.page, other_lab->lab,
                          series.lab),
              fmt::format("if the lab is intended to change, let it pass with `{}`",
                          format_accept_commands(result, WaiverKind::new_series))};
    }
    if (!build.is_base() && std::ranges::contains(result.base_series, series.id, &Series::id)) {
      return {"it was measured before the base branch had its pages",
              fmt::format("measure it again, or let it pass with `{}`",
                          format_accept_commands(result, WaiverKind::new_series))};
    }
    return {fmt::format("the base branch has none of its pages, such as {}", series.page),
            "if that is a preview host, or the URL changes from build to build, map it with pages.rewrite"};
  }

  ErrorMessage operator()(const errors::Missing& missing) const {
    const auto has_page = [](const auto& list, const Series& series) {
      return std::ranges::any_of(list, [&](const auto& item) { return item.page == series.page; });
    };
    std::vector<std::string> names;
    for (const Series& series :
         std::span(result.missing_series).first(std::min<std::size_t>(3, result.missing_series.size()))) {
      names.push_back(has_page(result.checks, series) ? fmt::format("{} in the lab '{}'", series.page, series.lab)
                                                      : series.page);
    }
    names.resize(result.missing_series.size());
    std::string next_step = fmt::format("measure what is missing; if it is gone on purpose: {}",
                                        format_accept_commands(result, WaiverKind::gone_series));
    if (!result.new_series.empty() && !has_page(result.missing_series, result.new_series.front())) {
      next_step += "; if its URL changes from build to build, use pages.rewrite";
    }
    if (result.allows(missing)) next_step = "nothing, because of --allow-missing";
    return {fmt::format("it has no clean run of {}, which the base branch has measured", format_list(names)), next_step,
            result.allows(missing)};
  }

  ErrorMessage operator()(const errors::NotMeasured& unmeasured) const {
    return {fmt::format("it has no run of {}, which it was intended to measure", format_list(unmeasured.pages)),
            "measure that, or correct `pages`"};
  }

  ErrorMessage operator()(errors::OlderThanSnapshot older) const {
    if (older.is_base_commit) {
      return {
          fmt::format("its base, {}, is older than this baseline copy reaches", shorten_sha(result.build->base_sha)),
          "rebase it, or merge the base branch into it"};
    }
    return {"it is older than what this baseline copy can judge",
            "gate it on the database that the copy was exported from"};
  }

  ErrorMessage operator()(const errors::NoBuild& none) const {
    return {fmt::format("there is no build of it{}", none.is_filtered ? " on that branch and project" : ""),
            fmt::format("upload its results to {}/<branch>/<sha>/, or pass --wait if they are on their way",
                        none.drop_directory.empty() ? "<drop directory>" : none.drop_directory)};
  }

  ErrorMessage operator()(errors::EmptyDirectory /*unused*/) const {
    return {"the directory holds no usable Lighthouse or WebPageTest result",
            "check that the tests ran, and wrote there"};
  }

  ErrorMessage operator()(errors::NoDaemon /*unused*/) const {
    return {"no daemon is running, and this user may only read the database, so dropped files are not being read",
            "start `tidemark watch`, or run this as the database's owner"};
  }

  ErrorMessage operator()(errors::DaemonIsBehind /*unused*/) const {
    return {"timed out waiting for the daemon to catch up", "see `tidemark status`"};
  }

  ErrorMessage operator()(const errors::Unsettled& unsettled) const {
    if (!unsettled.waited) return {"no daemon is running, so waiting would be in vain", "start `tidemark watch`"};
    return {fmt::format("timed out after {} waiting for it to settle", format_duration(*unsettled.waited)),
            "have the upload end with a file named `done`, or raise --timeout"};
  }

  ErrorMessage operator()(const errors::LostHistory& lost) const {
    return {fmt::format("the store {} has no earlier build of the base branch, although tidemark was already set up in "
                        "the base commit",
                        lost.store),
            "check the store's location; if its history is gone for good, the next commit is compared with this one"};
  }

  ErrorMessage operator()(const errors::ShortHistory& history) const {
    return {
        fmt::format("the history has {} of {}", format_count(history.value_count, "value"), get_name(history.metric)),
        fmt::format("give it at least {}", k_min_window_size)};
  }
};

}  // namespace

std::string describe(const BadFile& file) {
  return fmt::format("{} is {}: {}", file.path.empty() ? "the directory" : file.path, get_name(file.status),
                     file.reason);
}

std::vector<ErrorMessage> describe_errors(const GateResult& result) {
  constexpr std::size_t k_max_files_named = 10;
  std::vector<ErrorMessage> texts;
  for (const auto& error : result.query_errors) texts.push_back(std::visit(ErrorFormatter{result}, error));
  // A bad file may be the cause of the others, so it comes first.
  auto errors = result.errors;
  std::ranges::stable_sort(errors, {}, &EvaluationError::index);
  std::size_t files = 0;
  for (const EvaluationError& error : errors) {
    if (std::holds_alternative<errors::UnreadFile>(error) && ++files > k_max_files_named) continue;
    texts.push_back(std::visit(ErrorFormatter{result}, error));
  }
  if (files > k_max_files_named) {
    texts.push_back(
        {fmt::format("{} more files are incomplete or rejected", files - k_max_files_named), "see the artifacts view"});
  }
  return texts;
}

std::vector<std::string> list_advice(const GateResult& result) {
  if (!result.build) return {};
  std::vector<std::string> advice;
  for (const Advice& possible : list_possible_advice(result)) {
    const auto matches = [&](const storage::CheckRow& check) {
      return check.status == possible.status &&
             std::ranges::contains(possible.reason_codes, check.diagnostics.reason_code);
    };
    if (std::ranges::none_of(result.checks, matches)) continue;
    std::string& line = advice.emplace_back(possible.next_step);
    if (possible.accept_condition.empty()) continue;
    line += fmt::format(
        " {}: {}", possible.accept_condition,
        format_accept_commands(result, [&](const AcceptedItem& item) { return item.check && matches(*item.check); }));
  }
  const auto exceeds_budget = [](const storage::CheckRow& check) {
    return check.status == Status::fail && check.diagnostics.exceeded_budget;
  };
  if (std::ranges::any_of(result.checks, exceeds_budget))
    advice.emplace_back("A budget holds until it is changed in the settings.");
  if (std::ranges::contains(result.checks, Status::suspect, &storage::CheckRow::status)) {
    advice.emplace_back(result.build->is_base()
                            ? "Measure the suspect pages again. The next build of the base branch also settles them."
                            : "Measure the suspect pages again, and only those.");
  }
  return advice;
}

std::optional<std::string> describe_base(const GateResult& result) {
  if (!result.build) return std::nullopt;
  const Build& build = *result.build;
  std::string text;
  if (!build.is_base() && !build.base_sha.empty())
    text = fmt::format("Judged against its base, {}. ", shorten_sha(build.base_sha));
  const bool uses_only_controls = result.control_uses == std::set{ControlUse::used};
  if (!build.is_base() && build.base_sha.empty() && !result.base_commit.empty() && !uses_only_controls) {
    text = "The base branch has not measured its base, so it is judged against the latest level. ";
  }
  if (result.control_uses.contains(ControlUse::used)) text += "Compared with the control runs of its job. ";
  if (result.control_uses.contains(ControlUse::other_tools))
    text += "Control runs were refused: another version of the tool or the browser made them. ";
  if (result.control_uses.contains(ControlUse::candidate_sizes))
    text += "Control runs were refused: they have this build's bytes, not its base commit's. ";
  if (result.has_control_directory && result.control_uses == std::set{ControlUse::none})
    text += "No control run counts: the directory has no new, clean run of these pages. ";
  if (!result.accept_files.empty())
    text += fmt::format("Accept files that count: {}.", format_list(result.accept_files, 10));
  return text.empty() ? std::nullopt : std::optional<std::string>(trim(text));
}

std::optional<std::string> describe_snapshot(const GateResult& result) {
  if (!result.snapshot_age) return std::nullopt;
  return fmt::format("The baseline copy was exported {} ago.", format_duration(*result.snapshot_age));
}

}  // namespace tidemark
