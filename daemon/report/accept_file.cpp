#include "report/accept_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "commands/accept.h"
#include "messages/names.h"
#include "model/accept_file.h"
#include "parsers/page_pattern.h"
#include "parsers/url.h"
#include "report/json.h"
#include "util/text.h"

namespace tidemark {
namespace {

// A JSON string is a valid TOML string. Backticks are escaped, so that none can end a Markdown code block.
std::string quote_toml_string(std::string_view text) {
  std::string escaped;
  for (const char c : Json(escape_control_characters(text)).dump(-1, ' ', false, Json::error_handler_t::replace)) {
    escaped += c == '`' ? "\\u0060" : std::string(1, c);
  }
  return escaped;
}

// Rounds up, so that the amount covers the measured value.
std::string format_amount_line(Metric metric, double size) {
  const std::string_view name = get_name(metric);
  const std::string key = metric >= Metric::first_measure ? quote_toml_string(name) : std::string(name);
  if (is_size(metric)) return fmt::format(R"({} = "{:.0f} kB")", key, std::ceil(size / 1000));
  if (is_timing(metric)) return fmt::format(R"({} = "{:.0f} ms")", key, std::ceil(size));
  return fmt::format("{} = {:g}", key, metric == Metric::cls ? std::ceil(size * 1000) / 1000 : std::ceil(size));
}

// One [[allow]] table holds all waivers of a series, but only one regression.
struct AllowTable {
  std::set<std::string> lines, lost, regressions;
  std::map<Metric, double> steps;
};

void add_level(const storage::CheckRow& check, AllowTable& entry) {
  const CheckDiagnostics& diagnostics = check.diagnostics;
  // A busy machine or an unsettled base commit is not part of the change.
  if (diagnostics.reason_code == ReasonCode::machine_too_slow || diagnostics.reason_code == ReasonCode::base_unsettled)
    return;
  if (diagnostics.reason_code == ReasonCode::new_tools || diagnostics.reason_code == ReasonCode::no_reference) {
    // There is no valid base to state an increase from, so the value is absolute.
    const double value = is_score(check.metric) ? std::floor(*check.value) : *check.value;
    entry.lines.insert("up_to." + format_amount_line(check.metric, value));
    return;
  }
  entry.regressions.insert_range(diagnostics.culprit_shas);
  if (diagnostics.culprit_shas.empty() && diagnostics.size_bound > diagnostics.allowed)
    entry.steps[check.metric] = diagnostics.size_bound - diagnostics.allowed;
  for (const auto& [metric, size_bound] : diagnostics.side_effects) {
    if (size_bound > 0) entry.steps.try_emplace(metric, size_bound);
  }
}

void add(const AcceptedItem& accepted, AllowTable& entry) {
  const Waiver& waiver = accepted.waiver;
  if (waiver.kind == WaiverKind::level) add_level(*accepted.check, entry);
  if (waiver.kind == WaiverKind::redirect) entry.lines.insert("redirect = " + quote_toml_string(waiver.target));
  if (waiver.kind == WaiverKind::empty_page) entry.lines.insert("lighter = true");
  if (waiver.kind == WaiverKind::failed_runs) entry.lines.insert("failing = true");
  if (waiver.kind == WaiverKind::new_series) entry.lines.insert("new = true");
  if (waiver.kind == WaiverKind::gone_series) entry.lines.insert("gone = true");
  if (waiver.kind == WaiverKind::lost_metric) entry.lost.insert(quote_toml_string(get_name(*waiver.metric)));
}

using PageAndLab = std::pair<std::string, std::string>;

// Selects the page by its path, which is equal on every preview host, unless that also matches another host's page.
std::string format_heading(const PageAndLab& series, const std::set<PageAndLab>& all, const std::string& project) {
  const std::string& page = series.first;
  const std::string path = page.substr(get_path_offset(page));
  bool needs_host = !path.starts_with('/');
  bool needs_lab = false;
  bool needs_exact = false;
  for (const auto& [other, lab] : all) {
    needs_exact |= other != page && matches_page(parse_page_pattern(path).value_or(path), other) &&
                   other.substr(get_path_offset(other)) != path;
    needs_lab |= other == page && lab != series.second;
    needs_host |= other != page && other.ends_with(path) && other.substr(get_path_offset(other)) == path;
  }
  std::string text = fmt::format("[[allow]]\npage = {}\n", quote_toml_string(needs_host ? page : path));
  if (needs_exact) text += "exact = true\n";
  if (project != k_default_project) text += fmt::format("project = {}\n", quote_toml_string(project));
  if (needs_lab) text += fmt::format("lab = {}\n", quote_toml_string(series.second));
  return text;
}

std::string format_entries(const GateResult& result) {
  std::map<PageAndLab, AllowTable> entries;
  std::set<PageAndLab> all;
  for (const auto& check : result.checks) all.emplace(check.page, check.lab);
  for (const Series& series : result.base_series) all.emplace(series.page, series.lab);
  for (const AcceptedItem& accepted : list_acceptable_items(result, {})) {
    all.emplace(accepted.page, accepted.lab);
    add(accepted, entries[{accepted.page, accepted.lab}]);
  }
  std::string text;
  for (auto& [series, entry] : entries) {
    const std::string heading = format_heading(series, all, result.build->project);
    for (const auto& [metric, size] : entry.steps) entry.lines.insert(format_amount_line(metric, size));
    if (!entry.lost.empty()) entry.lines.insert(fmt::format("lost = [{}]", fmt::join(entry.lost, ", ")));
    if (!entry.lines.empty()) text += fmt::format("{}{}\n", heading, fmt::join(entry.lines, "\n"));
    for (const std::string& sha : entry.regressions)
      text += fmt::format("{}regression = {}\n", heading, quote_toml_string(sha));
  }
  return text;
}

std::string create_file_name(const Build& build) {
  std::string name(truncate_utf8(build.branch.substr(build.branch.rfind('/') + 1), 30));
  std::ranges::replace_if(name, [](char c) { return !is_alphanumeric(c); }, '-');
  name.erase(0, name.find_first_not_of('-'));
  return fmt::format("{}{}{}.toml", to_lower_case(name), name.empty() ? "" : "-", get_short_name(build));
}

}  // namespace

std::optional<SuggestedAcceptFile> suggest_accept_file(const GateResult& result) {
  std::string entries;
  for (const GateResult* part : result.list_project_results()) {
    // A scheduled lab has no repository.
    if (part->build && part->build->history != History::scheduled && part->status <= Status::broken)
      entries += format_entries(*part);
  }
  if (entries.empty()) return std::nullopt;
  const std::string reason = "Meant by " + get_build_title(*result.build);
  return SuggestedAcceptFile{fmt::format("{}/{}", k_accept_directory, create_file_name(*result.build)),
                             fmt::format("reason = {}\n{}", quote_toml_string(reason), entries)};
}

}  // namespace tidemark
