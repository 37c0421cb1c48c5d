#include "commands/accept.h"

#include <algorithm>
#include <map>
#include <optional>
#include <variant>

#include "parsers/url.h"

namespace tidemark {
namespace {

std::optional<Waiver> create_waiver(const storage::CheckRow& check) {
  switch (check.diagnostics.reason_code) {
    case ReasonCode::runs_failed:
    case ReasonCode::too_few_runs:
    case ReasonCode::timed_out:
      return Waiver{WaiverKind::failed_runs, check.series};
    case ReasonCode::redirected:
      return Waiver{.kind = WaiverKind::redirect, .series = check.series, .target = check.diagnostics.redirect};
    case ReasonCode::may_be_empty:
      return Waiver{WaiverKind::empty_page, check.series};
    case ReasonCode::metric_lost:
      return Waiver{WaiverKind::lost_metric, check.series, check.metric};
    case ReasonCode::unmeasured_base:
    case ReasonCode::base_unsettled:
    case ReasonCode::machine_too_slow:
    case ReasonCode::new_tools:
    case ReasonCode::no_reference:
    case ReasonCode::inconclusive:
    case ReasonCode::regression:
    case ReasonCode::creep:
      return Waiver{.kind = WaiverKind::level,
                    .series = check.series,
                    .metric = check.metric,
                    .value = *check.value,
                    .size = check.diagnostics.size_bound,
                    .is_absolute = is_confounder(check.diagnostics.reason_code)};
    default:
      return std::nullopt;
  }
}

}  // namespace

std::vector<AcceptedItem> list_acceptable_items(const GateResult& result, const Decision& decision) {
  std::vector<AcceptedItem> accepted;
  const auto take = [&](const Waiver& waiver, BuildId build, const std::string& page, const std::string& lab,
                        const std::optional<storage::CheckRow>& check = std::nullopt) {
    const bool is_covered = (decision.page.empty() || matches_page_name(decision.page, page)) &&
                            (!decision.metric || decision.metric == waiver.metric);
    // A series that is broken as a whole has the same check for each metric.
    const bool repeats = !waiver.metric && !accepted.empty() && accepted.back().waiver.series == waiver.series &&
                         accepted.back().waiver.kind == waiver.kind;
    if (is_covered && !repeats)
      accepted.push_back({.waiver = waiver, .build = build, .page = page, .lab = lab, .check = check});
  };

  std::map<SeriesId, BuildId> attempts;
  for (const storage::CheckRow& check : result.checks) {
    attempts[check.series] = check.build;
    const auto waiver = check.status <= Status::broken ? create_waiver(check) : std::nullopt;
    if (waiver) take(*waiver, check.build, check.page, check.lab, check);
  }
  for (const Series& series : result.missing_series)
    take({WaiverKind::gone_series, series.id}, result.missing_in_build, series.page, series.lab);
  const bool lacks_base = std::ranges::any_of(result.errors, [](const EvaluationError& each) {
    return std::holds_alternative<errors::NothingToCompare>(each);
  });
  for (const Series& series : result.new_series) {
    if (lacks_base && attempts.contains(series.id))
      take({WaiverKind::new_series, series.id}, attempts[series.id], series.page, series.lab);
  }
  return accepted;
}

}  // namespace tidemark
