#include "measure/project.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "util/environment.h"
#include "util/error.h"
#include "util/files.h"
#include "util/log.h"
#include "util/text.h"

namespace tidemark {
namespace {

std::filesystem::path find_settings_file(const Git& git) {
  for (const auto& directory : list_directories_up_to(git.get_directory(), git.get_root())) {
    if (std::filesystem::exists(directory / k_settings_path)) return directory / k_settings_path;
  }
  return {};
}

// Unless the settings name the base branches, the CI system's default branch is one of them.
Settings load_job_settings(const std::string& text, SettingsSource source, const std::optional<CiJob>& ci_job) {
  Settings settings = load_settings(text, source);
  auto branches = settings.assignment.base_branches;
  if (!ci_job || ci_job->default_branch.empty() || branches != AssignmentSettings().base_branches ||
      std::ranges::contains(branches, ci_job->default_branch))
    return settings;
  branches.insert(branches.begin(), ci_job->default_branch);
  source.overrides.push_back("base_branches=" + nlohmann::json(branches).dump());
  return load_settings(text, source);
}

void apply_overrides(const MeasureOptions& options, MeasureSettings& measure) {
  const MeasureSettings& overrides = options.overrides;
  for (const auto member : {&MeasureSettings::store, &MeasureSettings::cache_directory,
                            &MeasureSettings::collect_command, &MeasureSettings::build_command}) {
    if (!(overrides.*member).empty()) measure.*member = overrides.*member;
  }
  if (!options.job.overrides.project.empty()) measure.project = options.job.overrides.project;
  if (!overrides.urls.empty()) measure.urls = overrides.urls;
  if (options.form_factor) measure.form_factors = {*options.form_factor};
  if (overrides.run_count != 0) measure.run_count = overrides.run_count;
  measure.fail_fast |= overrides.fail_fast;
  measure.report_only |= overrides.report_only;
}

}  // namespace

Project::Project(MeasureOptions measure_options) : options(std::move(measure_options)) {
  const std::string ci_variable = to_lower_case(get_environment_variable("CI"));
  is_in_ci = ci_job || (!ci_variable.empty() && ci_variable != "false" && ci_variable != "0");
  saves_results = is_in_ci || options.must_save;
  if (!options.settings_file.empty()) {
    settings_file = std::filesystem::absolute(options.settings_file).lexically_normal();
  } else {
    settings_file = find_settings_file(git);
  }
  settings = load_job_settings("", {.file = settings_file}, ci_job);
  apply_overrides(options, settings.measure);
  store = parse_store_location(settings.measure.store);

  // A daemon has its own profiles.
  if (store.kind == StoreLocation::Kind::daemon || store.kind == StoreLocation::Kind::snapshot_url) return;
  for (const FormFactor form_factor : settings.measure.form_factors) {
    const auto accepts = [&](const Profile& profile) {
      return profile.form_factor.value_or(form_factor) == form_factor;
    };
    if (std::ranges::none_of(settings.assignment.profiles, accepts)) {
      throw Error(R"(no profile accepts {} runs; set measure.form_factors = ["phone", "desktop"] in {}, and list a )"
                  "profile for each if you set `profiles`",
                  get_name(form_factor), k_settings_path);
    }
  }
}

void Project::report_progress(std::string_view message) const {
  if (is_in_ci || !options.is_batch || isatty(STDERR_FILENO) == 1) log("{}", message);
}

std::optional<Settings> Project::load_settings_at(const std::string& commit) const {
  if (settings_file.empty()) return std::nullopt;
  git.fetch_commit(commit);
  const auto text = git.read_file_at(commit, settings_file);
  if (!text) return std::nullopt;
  try {
    return load_job_settings(*text, {}, ci_job);
  } catch (const Error&) {  // This commit may be the one that repairs them.
    return settings;
  }
}

}  // namespace tidemark
