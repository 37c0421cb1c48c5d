// The output of `accept`, `exclude`, `prune`, `export` and `report`.

#include "messages/names.h"
#include "report/advice.h"
#include "report/json.h"
#include "report/phrases.h"
#include "report/render.h"

namespace tidemark {

namespace {

std::string describe_accepted(const AcceptedItem& accepted) {
  const Waiver& waiver = accepted.waiver;
  switch (waiver.kind) {
    case WaiverKind::level:
      return fmt::format("{} {} at {}", accepted.page, get_name(*waiver.metric),
                         format_value(*waiver.metric, waiver.value));
    case WaiverKind::redirect:
      return fmt::format("{} redirects to {}", accepted.page, waiver.target);
    case WaiverKind::empty_page:
      return fmt::format("{} is much lighter, and not empty", accepted.page);
    case WaiverKind::failed_runs:
      return fmt::format("{} has too few clean runs in this build", accepted.page);
    case WaiverKind::lost_metric:
      return fmt::format("{} no longer has {}", accepted.page, get_name(*waiver.metric));
    case WaiverKind::new_series:
      return fmt::format("{} is new in the lab '{}'", accepted.page, accepted.lab);
    case WaiverKind::gone_series:
      return fmt::format("{} is gone from the lab '{}'", accepted.page, accepted.lab);
    default:
      return {};
  }
}

Json create_accepted_json(const std::vector<AcceptedItem>& all) {
  Json list = Json::array();
  for (const auto& [waiver, build, page, lab, check] : all) {
    list.push_back({{"what", waiver.kind},
                    {"page", page},
                    {"lab", lab},
                    {"metric", waiver.metric},
                    {"value", waiver.kind == WaiverKind::level ? Json(waiver.value) : Json()},
                    {"target", convert_to_nullable(waiver.target)}});
  }
  return list;
}

}  // namespace

std::string render(const DecisionRequest& request, const DecisionResult& outcome, Style style) {
  const GateResult result = outcome.result.value_or(GateResult());
  auto not_passing = result.checks;
  std::erase_if(not_passing, [](const auto& check) { return check.status > Status::suspect; });
  if (style.format == Format::json) {
    return dump({{"kind", request.kind},
                 {"undo", request.undo},
                 {"decisions", outcome.decision_count},
                 {"builds", outcome.builds},
                 {"runs_excluded", outcome.excluded_run_count},
                 {"accepted", create_accepted_json(outcome.accepted)},
                 {"not_passing", not_passing}});
  }
  std::string target = outcome.builds.empty() ? request.build.text : get_build_title(outcome.builds.back());
  if (request.before) target = "every lasting change up to " + format_time(std::min(*request.before, now()));
  if (!request.page.empty()) target += " for " + request.page;
  if (request.metric) target += fmt::format(" ({})", get_name(*request.metric));
  TextWriter text(style);
  if (request.undo) {
    text.add_line("Took back {} of {}.",
                  format_count(static_cast<std::int64_t>(outcome.decision_count), get_name(request.kind)), target);
  } else if (request.kind == DecisionKind::accept && !request.before && outcome.accepted.empty()) {
    text.add_line("Nothing of {} is accepted, since it has no regression and nothing broken or missing.", target);
  } else if (request.kind == DecisionKind::accept) {
    text.add_line("Accepted {}.", target);
    for (const AcceptedItem& accepted : outcome.accepted) text.add_line("  {}", describe_accepted(accepted));
  } else if (outcome.builds.empty()) {
    text.add_line("Excluded {}. It has no runs yet; any that arrive are set aside.", target);
  } else {
    text.add_line("Excluded {}: {} set aside.", target, format_count(outcome.excluded_run_count, "run"));
  }
  for (const auto& check : select_checks_with_reasons(not_passing)) {
    text.add_line("  still {}: {} {}: {}", get_name(check.status), check.page, get_name(check.metric), check.reason);
  }
  for (const ErrorMessage& error : describe_errors(result)) text.add_line("  still not judged: {}", error.cause);
  return text.str();
}

std::string render(const PruneResult& summary, Style style) {
  if (style.format == Format::json) {
    return dump({{"dry_run", summary.is_dry_run},
                 {"files", summary.files},
                 {"bytes", summary.byte_count},
                 {"builds", summary.build_count},
                 {"runs", summary.run_count}});
  }
  TextWriter text(style);
  if (!summary.is_enabled) {
    text.add_line("Retention is off, so nothing is deleted. Set retention.files or retention.branch_builds.");
    return text.str();
  }
  if (summary.is_drop_directory_unconfirmed)
    text.add_line("No file is deleted from a directory that was only ingested once: it may be a backfill.");
  for (const std::string& file : summary.is_dry_run ? summary.files : std::vector<std::string>())
    text.add_line("{}", file);
  text.add_line("{} {} ({}) and {} with {}.", summary.is_dry_run ? "Would delete" : "Deleted",
                format_count(std::ssize(summary.files), "file"),
                format_value(Metric::bytes, static_cast<double>(summary.byte_count)),
                format_count(summary.build_count, "branch build"), format_count(summary.run_count, "run"));
  return text.str();
}

std::string describe_failures(const PruneResult& pruned) {
  if (pruned.failures.empty()) return {};
  return fmt::format("cannot delete {} ({} in all); under systemd, the directory must be in ReadWritePaths=",
                     pruned.failures.front(), format_count(std::ssize(pruned.failures), "file"));
}

std::string render(const WriteResult& written, Style style) {
  if (style.format == Format::json) {
    return dump({{"path", written.path}, {"files", written.file_count}, {"bytes", written.byte_count}});
  }
  TextWriter text(style);
  text.add_line("Wrote {} ({}{}).", written.path,
                written.file_count == 1 ? "" : format_count(written.file_count, "file") + ", ",
                format_value(Metric::bytes, static_cast<double>(written.byte_count)));
  return text.str();
}

}  // namespace tidemark
