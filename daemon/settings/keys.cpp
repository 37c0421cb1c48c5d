#include "settings/keys.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/commit.h"
#include "settings/layout.h"
#include "settings/table.h"
#include "util/error.h"
#include "util/text.h"

namespace tidemark {
namespace {

constexpr std::string_view k_default_profile = "moto-g4-fast-3g";

Rewrite read_rewrite(const toml::table& entry) {
  Rewrite rule;
  read_table(entry,
             {{"pages.rewrite.match", [&](const TomlField& field) { rule.match = field.read_text(); }},
              {"pages.rewrite.replace", [&](const TomlField& field) { rule.replace = field.read_text(); }}},
             "pages.rewrite.");
  if (rule.match.empty() || !entry.contains("replace")) {
    throw LocatedError(entry, "a pages.rewrite rule needs both 'match' and 'replace'");
  }
  re2::RE2::GlobalReplace(&rule.replace, R"(\$(\d))", R"(\\\1)");  // RE2 spells $1 as \1.
  const re2::RE2 pattern(rule.match, re2::RE2::Quiet);
  std::string error_text = pattern.error();
  if (!pattern.ok() || !pattern.CheckRewriteString(rule.replace, &error_text)) {
    throw LocatedError(entry, "pages.rewrite: the regular expression cannot be used: " + error_text);
  }
  return rule;
}

// The URL is published and inserted into links unescaped, so its syntax is restricted.
std::string read_directory_url(const TomlField& field) {
  static const re2::RE2 k_plain_url(R"((?i)https?://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?(/[\w.~%+@:=,/-]*)?)");
  std::string url(trim(field.read_text()));
  if (url.empty()) return url;
  if (!re2::RE2::FullMatch(url, k_plain_url))
    throw Error("it takes a directory's URL, such as https://perf.example/, without a password, a query or spaces");
  if (url.ends_with("/index.html")) url.resize(url.rfind('/'));
  return url.ends_with('/') ? url : url + '/';
}

PageBudget read_page_budget(const toml::table& entry) {
  PageBudget budget;
  budget.pages = read_selector_entry(entry, create_amount_keys("pages.budget.", budget.limits), "pages.budget.");
  return budget;
}

PageIgnore read_page_ignore(const toml::table& entry) {
  PageIgnore ignore;
  const auto read_metrics = [&](const TomlField& field) {
    if (field.read_names().empty()) throw Error("it must name a metric; leave it out to ignore the whole page");
    for (const std::string& name : field.read_names()) ignore.metrics.push_back(parse_metric(name));
  };
  ignore.pages = read_selector_entry(entry, {{"pages.ignore.metrics", read_metrics}}, "pages.ignore.");
  return ignore;
}

void read_profile(const toml::node& node, Profile& profile) {
  if (!node.is_table()) throw LocatedError(node, "a profile is defined in a table of its own, like [profile.my-lab]");
  const std::string prefix = "profile." + profile.name + ".";
  const auto create_number_reader = [](std::optional<double>& target) {
    return [&target](const TomlField& field) { target = field.read_number(0, k_max_metric_value); };
  };
  const auto form_factor = [&](const TomlField& field) { profile.form_factor = read_form_factor(field); };
  read_table(*node.as_table(),
             {{prefix + "form_factor", form_factor},
              {prefix + "latency_ms", create_number_reader(profile.latency_ms)},
              {prefix + "down_kbps", create_number_reader(profile.down_kbps)},
              {prefix + "up_kbps", create_number_reader(profile.up_kbps)},
              {prefix + "cpu_factor", create_number_reader(profile.cpu_factor)},
              {prefix + "min_benchmark_index", create_number_reader(profile.min_benchmark_index)}},
             prefix);
}

std::vector<Profile> read_profiles(const toml::table& document, const MeasureSettings& measure) {
  std::map<std::string, Profile> defined = {{std::string(k_default_profile),
                                             {.form_factor = FormFactor::phone,
                                              .latency_ms = 150,
                                              .down_kbps = 1600,
                                              .up_kbps = 768,
                                              .cpu_factor = 4,
                                              .accepts_moto_g = true}},
                                            {"desktop", {"", FormFactor::desktop}},
                                            {"any", {}}};
  if (const auto* own = document["profile"].as_table()) {
    for (const auto& [name, node] : *own) {
      Profile& profile = defined[std::string(name.str())];
      profile.name = name.str();
      read_profile(node, profile);
    }
  }
  std::vector<std::string> known;
  known.reserve(defined.size());
  for (auto& [name, profile] : defined) known.push_back(profile.name = name);

  const toml::node* list = document.get("profiles");
  if (list == nullptr && std::ranges::contains(measure.form_factors, FormFactor::desktop))
    return {defined[std::string(k_default_profile)], defined["desktop"]};
  if (list == nullptr) return {defined[std::string(k_default_profile)]};
  std::vector<Profile> enabled;
  for (const std::string& name : TomlField(*list).read_names()) {
    const auto found = defined.find(defined.contains(name) ? name : to_lower_case(name));
    if (found == defined.end()) {
      throw LocatedError(*list,
                         fmt::format("'{}' is not a profile; the nearest is '{}'", name, find_nearest(name, known)));
    }
    enabled.push_back(found->second);
  }
  if (enabled.empty()) throw LocatedError(*list, "profiles: it must name at least one profile");
  return enabled;
}

Keys create_assignment_keys(AssignmentSettings& assignment) {
  return {
      {"base_branches",
       [&](const TomlField& field) {
         assignment.base_branches = field.read_names();
         if (assignment.base_branches.empty()) throw Error("it must name at least one branch");
       }},
      {"bad_shas",
       [&](const TomlField& field) {
         for (const std::string& sha : field.read_names()) {
           if (sha.size() < k_short_sha_length || !std::ranges::all_of(sha, is_hex)) {
             throw Error("'{}' is not {} or more hex digits", sha, k_short_sha_length);
           }
           assignment.bad_shas.push_back(to_lower_case(sha));
         }
       }},
      // These two keys depend on each other. They are validated here, and read by read_profiles().
      {"profiles",
       [](const TomlField& field) {
         if (field.get_node().is_table()) throw Error("it lists names; define a profile as [profile.my-lab]");
         std::ignore = field.read_names();
       }},
      {"profile",
       [](const TomlField& field) {
         if (!field.get_node().is_table()) throw Error("it defines profiles; enable them with profiles = [...]");
       }},
      {"pages.rewrite",
       [&](const TomlField& field) {
         for (const auto* entry : list_entries(field)) assignment.rewrites.push_back(read_rewrite(*entry));
       }},
      {"drop.layout",
       [&](const TomlField& field) {
         assignment.layout = field.read_text().empty() ? "" : convert_layout_to_regex(field.read_text());
       }},
      {"drop.build_gap", [&](const TomlField& field) { assignment.build_gap = field.read_positive_duration(); }},
  };
}

MetricSettings& get_metric_settings(GateSettings& gate, Metric metric) {
  if (!is_core_metric(metric)) gate.metrics.others.try_emplace(metric, get_default_settings(metric));
  return gate.metrics[metric];
}

// metrics.<metric>.<setting>
void read_metric_setting(const TomlField& field, GateSettings& gate) {
  const std::string_view key = field.get_key().substr(field.get_key().find('.') + 1);
  const Metric metric = parse_metric(key.substr(0, key.rfind('.')));
  const std::string_view setting = key.substr(key.rfind('.') + 1);
  if (setting == "floor") {
    get_metric_settings(gate, metric).floor = read_amount(field, metric);
  } else if (setting == "floor_percent") {
    get_metric_settings(gate, metric).floor_percent = field.read_number(0, 1000);
  } else if (setting == "budget") {
    gate.budgets[metric] = read_amount(field, metric);
  } else {
    throw Error("a metric has a floor, a floor_percent and a budget");
  }
}

Keys create_gate_keys(GateSettings& gate) {
  Keys keys = {
      {"gate.rule", [&](const TomlField& field) { gate.rule = read_choice<Rule>(field); }},
      {"gate.window", [&](const TomlField& field) { gate.window = field.read_integer(5, 1000); }},
      {"gate.k", [&](const TomlField& field) { gate.k = field.read_number(0, 1000); }},
      {"gate.min_runs", [&](const TomlField& field) { gate.min_runs = field.read_integer(1, 1000); }},
      {"gate.accept_after", [&](const TomlField& field) { gate.accept_after = field.read_integer(0, 1000); }},
      {"gate.creep_percent", [&](const TomlField& field) { gate.creep_percent = field.read_number(0, 1000); }},
      {"gate.metrics",
       [&](const TomlField& field) {
         if (field.read_names().empty()) throw Error("it must name at least one metric");
         for (auto& metric : gate.metrics.core) metric.gated = false;
         for (const std::string& name : field.read_names()) get_metric_settings(gate, parse_metric(name)).gated = true;
       }},
      {"pages.budget",
       [&](const TomlField& field) {
         for (const auto* entry : list_entries(field)) gate.page_budgets.push_back(read_page_budget(*entry));
       }},
      {"pages.ignore",
       [&](const TomlField& field) {
         for (const auto* entry : list_entries(field)) gate.ignores.push_back(read_page_ignore(*entry));
       }},
  };
  const auto read = [&](const TomlField& field) { read_metric_setting(field, gate); };
  for (const auto name : get_names(Metric{})) {
    for (const char* setting : {"floor", "floor_percent", "budget"})
      keys[fmt::format("metrics.{}.{}", name, setting)] = read;
  }
  keys[fmt::format("metrics.{}*", k_measure_prefix)] = read;
  return keys;
}

// A non-core metric is evaluated if it is gated or has a budget.
void add_requested_metrics(Settings& settings) {
  GateSettings& gate = settings.gate;
  std::set<Metric> requested;
  for (const auto& [metric, own] : gate.metrics.others) {
    if (own.gated) requested.insert(metric);
  }
  for (const auto& [metric, limit] : gate.budgets.others) requested.insert(metric);
  for (const PageBudget& budget : gate.page_budgets) {
    for (const auto& [metric, limit] : budget.limits.others) requested.insert(metric);
  }
  for (const Metric metric : requested) {
    get_metric_settings(gate, metric);
    gate.all_metrics.push_back(metric);
    settings.assignment.other_metrics.push_back(metric);
  }
}

Keys create_limit_keys(Limits& limits) {
  const auto size = [](std::uint64_t& target, double max_value) {
    return [&target, max_value](const TomlField& field) {
      if (field.read_bytes() < 1 || field.read_bytes() > max_value)
        throw Error("it must be from 1 to {:.0f} bytes", max_value);
      target = static_cast<std::uint64_t>(field.read_bytes());
    };
  };
  const auto count = [](std::uint64_t& target, int max_value) {
    return [&target, max_value](const TomlField& field) {
      target = static_cast<std::uint64_t>(field.read_integer(1, max_value));
    };
  };
  return {{"limits.report_bytes", size(limits.report_bytes, 4e9)},  // simdjson's maximum.
          {"limits.archive_bytes", size(limits.archive_bytes, 1e14)},
          {"limits.label_bytes", size(limits.label_bytes, 1e8)},
          {"limits.archive_members", count(limits.archive_members, 100'000'000)},
          {"limits.container_layers", count(limits.container_layers, 20)},
          {"limits.folder_depth", count(limits.directory_depth, 1000)}};
}

// A bare number is rejected: 30 would be read as seconds where days were intended.
Duration read_retention(const TomlField& field) {
  if (parse_number(field.read_text()) > 0) throw Error(R"(it needs a unit, such as "{}d")", field.read_text());
  return field.read_duration();
}

Keys create_daemon_keys(Settings& settings) {
  return {
      {"drop.settle", [&](const TomlField& field) { settings.settle_time = field.read_duration(); }},
      {"drop.scan_interval", [&](const TomlField& field) { settings.scan_interval = field.read_positive_duration(); }},
      {"drop.events", [&](const TomlField& field) { settings.use_events = field.read_flag(); }},
      {"hook.command", [&](const TomlField& field) { settings.hook_command = field.read_arguments(); }},
      {"hook.timeout", [&](const TomlField& field) { settings.hook_timeout = field.read_positive_duration(); }},
      {"hook.attempts", [&](const TomlField& field) { settings.max_hook_attempts = field.read_integer(1, 1000); }},
      {"hook.retry", [&](const TomlField& field) { settings.hook_retry_delay = field.read_positive_duration(); }},
      {"report.dir", [&](const TomlField& field) { settings.report_directory = field.read_text(); }},
      {"report.url", [&](const TomlField& field) { settings.report_url = read_directory_url(field); }},
      {"report.files_url", [&](const TomlField& field) { settings.files_url = read_directory_url(field); }},
      {"retention.files", [&](const TomlField& field) { settings.file_retention = read_retention(field); }},
      {"retention.branch_builds",
       [&](const TomlField& field) { settings.branch_build_retention = read_retention(field); }},
  };
}

Keys create_measure_keys(MeasureSettings& measure) {
  const auto create_text_reader = [](std::string& target) {
    return [&target](const TomlField& field) { target = trim(field.read_text()); };
  };
  return {
      {"measure.store", create_text_reader(measure.store)},
      {"measure.cache", create_text_reader(measure.cache_directory)},
      {"measure.collect", create_text_reader(measure.collect_command)},
      {"measure.build", create_text_reader(measure.build_command)},
      {"measure.project", create_text_reader(measure.project)},
      {"measure.urls", [&](const TomlField& field) { measure.urls = field.read_arguments(); }},
      {"measure.form_factors",
       [&](const TomlField& field) {
         for (const std::string& name : field.read_names()) measure.form_factors.push_back(parse_form_factor(name));
       }},
      {"measure.runs", [&](const TomlField& field) { measure.run_count = field.read_integer(1, 100); }},
      {"measure.fail_fast", [&](const TomlField& field) { measure.fail_fast = field.read_flag(); }},
      {"measure.report_only", [&](const TomlField& field) { measure.report_only = field.read_flag(); }},
  };
}

Keys create_all_keys(Settings& settings) {
  Keys keys = create_assignment_keys(settings.assignment);
  keys.merge(create_gate_keys(settings.gate));
  keys.merge(create_limit_keys(settings.limits));
  keys.merge(create_daemon_keys(settings));
  keys.merge(create_measure_keys(settings.measure));
  return keys;
}

void drop_unknown(toml::table& table, const Keys& keys, const std::string& prefix) {
  for (auto entry = table.begin(); entry != table.end();) {
    const std::string key = prefix + std::string(entry->first.str());
    toml::table* inner = entry->second.as_table();
    if (!keys.contains(key) && inner != nullptr) drop_unknown(*inner, keys, key + ".");
    entry = find_key(keys, key) != keys.end() || inner != nullptr ? std::next(entry) : table.erase(entry);
  }
}

}  // namespace

void drop_unknown_keys(toml::table& document) {
  Settings unused;
  drop_unknown(document, create_all_keys(unused), "");
}

Settings read_keys(const toml::table& document) {
  Settings settings;
  read_table(document, create_all_keys(settings), "");
  settings.assignment.profiles = read_profiles(document, settings.measure);
  settings.assignment.ignores = settings.gate.ignores;
  add_requested_metrics(settings);
  settings.gate.update_tracked_metrics();
  return settings;
}

}  // namespace tidemark
