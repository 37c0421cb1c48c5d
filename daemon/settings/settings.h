#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "model/metric.h"
#include "model/page_selector.h"
#include "model/run.h"
#include "parsers/artifact.h"
#include "util/time.h"

namespace tidemark {

// config/tidemark.toml explains each setting. The defaults are here.

// The lab conditions under which runs are accepted. An unset field matches any value.
struct Profile {
  std::string name;
  std::optional<FormFactor> form_factor;
  std::optional<double> latency_ms, down_kbps, up_kbps, cpu_factor, min_benchmark_index;
  bool accepts_moto_g = false;  // WebPageTest's real Moto G4 and its Moto G presets satisfy `cpu_factor`.

  bool operator==(const Profile&) const = default;
};

struct Rewrite {
  std::string match, replace;
  bool operator==(const Rewrite&) const = default;
};

struct PageIgnore {
  PageSelector pages;
  std::vector<Metric> metrics;  // Empty for the whole page.
  bool operator==(const PageIgnore&) const = default;
};

// The settings that determine a run's build, series and outcome. A change reassigns every run.
struct AssignmentSettings {
  std::vector<std::string> base_branches = {"main", "master", "trunk"};
  std::vector<std::string> bad_shas;
  std::vector<Profile> profiles;  // Only the enabled profiles.
  std::vector<Rewrite> rewrites;
  std::vector<PageIgnore> ignores;    // An ignored metric cannot fail a run.
  std::vector<Metric> other_metrics;  // The non-core metrics that are evaluated.
  std::string layout;                 // As a regular expression.
  Duration build_gap = std::chrono::minutes(10);

  bool operator==(const AssignmentSettings&) const = default;
};

enum class Rule { statistical, plain };
constexpr auto get_names(Rule /*unused*/) { return std::to_array<std::string_view>({"second-look", "plain"}); }

struct MetricSettings {
  bool gated = false;
  double floor = 0;  // In the metric's unit.
  double floor_percent = 0;

  bool operator==(const MetricSettings&) const = default;
};

MetricSettings get_default_settings(Metric metric);
PerMetric<MetricSettings> create_default_metric_settings();

struct PageBudget {
  PageSelector pages;
  Metrics limits;
  bool operator==(const PageBudget&) const = default;
};

// The settings that turn values into checks. A change evaluates every build again.
struct GateSettings {
  Rule rule = Rule::statistical;
  int window = 12;
  double k = 3;
  int min_runs = 1;
  int accept_after = 0;       // 0 means never.
  double creep_percent = 25;  // 0 disables the creep check.
  PerMetric<MetricSettings> metrics = create_default_metric_settings();
  Metrics budgets;
  std::vector<PageBudget> page_budgets;
  std::vector<PageIgnore> ignores;
  std::vector<Metric> all_metrics{k_core_metrics.begin(), k_core_metrics.end()};  // Plus the non-core metrics in use.

  // The metrics whose runs a history entry stores: those that are gated or have a budget, and LCP and bytes, which
  // reveal an empty page.
  std::vector<Metric> tracked_metrics = {Metric::lcp,         Metric::fcp, Metric::tbt,  Metric::inp,
                                         Metric::speed_index, Metric::cls, Metric::bytes};

  // Sets `tracked_metrics` from the other members.
  void update_tracked_metrics();
  [[nodiscard]] std::size_t get_tracked_index(Metric metric) const {
    return static_cast<std::size_t>(std::ranges::find(tracked_metrics, metric) - tracked_metrics.begin());
  }

  bool operator==(const GateSettings&) const = default;
};

// What `tidemark measure` runs. It takes these only from a file in the checkout and from flags.
struct MeasureSettings {
  std::string store = "git";
  std::string cache_directory;
  std::string collect_command;  // Empty for Lighthouse CI.
  std::string build_command;    // Empty disables control runs.
  std::string project;
  std::vector<std::string> urls;         // Empty leaves them to the collect command.
  std::vector<FormFactor> form_factors;  // Likewise.
  int run_count = 0;                     // 0 if it is not set.
  bool fail_fast = false;
  bool report_only = false;
};

struct Settings {
  MeasureSettings measure;
  AssignmentSettings assignment;
  GateSettings gate;
  Limits limits;
  Duration settle_time = std::chrono::minutes(2);
  Duration scan_interval = std::chrono::seconds(10);
  bool use_events = true;
  std::vector<std::string> hook_command;
  Duration hook_timeout = std::chrono::seconds(30);
  Duration hook_retry_delay = std::chrono::seconds(5);
  int max_hook_attempts = 12;
  std::string report_directory;
  std::string report_url, files_url;  // Each ends with a slash, unless it is empty.
  Duration file_retention{};          // 0 keeps files indefinitely.
  Duration branch_build_retention{};

  std::string toml;  // The source text, which the database saves.
};

// Accepts "phone", "mobile" and "desktop". Throws an Error for another name.
FormFactor parse_form_factor(std::string_view name);

// Where a command's settings come from.
struct SettingsSource {
  std::string file;                    // --config
  std::vector<std::string> overrides;  // --set KEY=VALUE

  [[nodiscard]] bool empty() const { return file.empty() && overrides.empty(); }
};

// Parses `source.file`, or else `saved`, and applies `source.overrides`. Throws an Error with the line, and the nearest
// valid key or the expected form of the value.
Settings load_settings(const std::string& saved, const SettingsSource& source = {});

// Returns `saved` without the machine-specific tables, which may contain secrets: hook, measure, retention, and all of
// report except its URL.
std::string get_portable_settings(const std::string& saved);

}  // namespace tidemark
