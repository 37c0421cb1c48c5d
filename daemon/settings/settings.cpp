#include "settings/settings.h"

#include <toml++/toml.h>

#include <sstream>

#include "settings/keys.h"
#include "settings/table.h"
#include "util/error.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {
namespace {

std::string serialize_toml(const toml::table& table) {
  std::ostringstream text;
  text << table;
  return std::move(text).str();
}

void apply_override(toml::table& document, std::string_view assignment) {
  const auto equals = assignment.find('=');
  const auto path = split(trim(assignment.substr(0, equals)), ".");
  if (equals == std::string_view::npos || path.empty()) {
    throw Error("--set takes KEY=VALUE, such as gate.window=20, not '{}'", assignment);
  }
  toml::table* table = &document;
  for (const auto name : std::span(path).first(path.size() - 1)) {
    if (!(*table)[name].is_table()) table->insert_or_assign(name, toml::table());
    table = (*table)[name].as_table();
  }
  // The shell has removed the quotes of a plain string. Numbers stay strings too, since 1234e56 may be a SHA.
  const auto value = trim(assignment.substr(equals + 1));
  const bool has_toml_syntax = value.starts_with('"') || value.starts_with('\'') || value.starts_with("[\"") ||
                               value.starts_with("['") || value.starts_with("[{") || value.starts_with("[ ") ||
                               value == "[]";
  if (has_toml_syntax) {
    table->insert_or_assign(path.back(),
                            std::move(*parse_toml(fmt::format("value = {}", value), "--set").get("value")));
  } else {
    table->insert_or_assign(path.back(), value);
  }
}

}  // namespace

FormFactor parse_form_factor(std::string_view name) {
  const std::string lower_name = to_lower_case(trim(name));
  if (lower_name == "phone" || lower_name == "mobile") return FormFactor::phone;
  if (lower_name == "desktop") return FormFactor::desktop;
  throw Error("'{}' is not a form factor; write phone or desktop", name);
}

MetricSettings get_default_settings(Metric metric) {
  const bool is_gated =
      is_core_metric(metric) && metric != Metric::ttfb && metric != Metric::requests && metric != Metric::score;
  if (metric == Metric::tbt) return {is_gated, 50, 10};
  if (metric == Metric::inp || metric >= Metric::first_measure) return {is_gated, 30, 10};
  if (is_timing(metric)) return {is_gated, 100, 10};
  if (is_size(metric)) return {is_gated, 10'000, 5};
  if (metric == Metric::cls) return {is_gated, 0.02, 10};
  if (metric == Metric::requests) return {is_gated, 2, 10};
  // The other categories count failed audits, which hardly vary.
  return metric == Metric::score ? MetricSettings{is_gated, 3, 5} : MetricSettings{is_gated, 1, 0};
}

PerMetric<MetricSettings> create_default_metric_settings() {
  PerMetric<MetricSettings> metrics;
  for (const Metric metric : k_core_metrics) metrics[metric] = get_default_settings(metric);
  return metrics;
}

void GateSettings::update_tracked_metrics() {
  tracked_metrics = all_metrics;
  std::erase_if(tracked_metrics, [&](Metric metric) {
    const auto has_limit = [&](const PageBudget& budget) { return budget.limits[metric].has_value(); };
    return !std::as_const(metrics)[metric].gated && !std::as_const(budgets)[metric] &&
           std::ranges::none_of(page_budgets, has_limit) && metric != Metric::bytes && metric != Metric::lcp;
  });
  // Stored entries index by this order, and a measure's number depends on the process.
  std::ranges::stable_sort(tracked_metrics, {},
                           [](Metric metric) { return metric < Metric::first_measure ? "" : get_name(metric); });
}

Settings load_settings(const std::string& saved, const SettingsSource& source) {
  toml::table document =
      source.file.empty() ? parse_toml(saved, "the saved settings") : parse_toml(read_file(source.file), source.file);
  if (source.file.empty() && !document.empty()) drop_unknown_keys(document);
  for (const std::string& assignment : source.overrides) apply_override(document, assignment);
  Settings settings = read_keys(document);
  settings.toml = source.empty() ? saved : serialize_toml(document);
  return settings;
}

std::string get_portable_settings(const std::string& saved) {
  toml::table document = parse_toml(saved, "the saved settings");
  for (auto entry = document.begin(); entry != document.end();) {
    const auto key = entry->first.str();
    const bool is_local = key.starts_with("hook") || key.starts_with("measure") || key.starts_with("report") ||
                          key.starts_with("retention");
    entry = is_local ? document.erase(entry) : std::next(entry);
  }
  const Settings settings = load_settings(saved);
  if (!settings.report_url.empty()) document.insert("report", toml::table{{"url", settings.report_url}});
  // measure.form_factors can enable a profile.
  toml::array profiles;
  for (const Profile& profile : settings.assignment.profiles) profiles.push_back(profile.name);
  if (profiles.size() > 1) document.insert("profiles", std::move(profiles));
  return serialize_toml(document);
}

}  // namespace tidemark
