#include "measure/init.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <map>
#include <nlohmann/json.hpp>

#include "measure/collector.h"
#include "report/escape.h"
#include "util/error.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {
namespace {

constexpr std::string_view k_settings_template =
#include "tidemark.toml.inc"
    ;
constexpr std::string_view k_github_template =
#include "github.yml.inc"
    ;
constexpr std::string_view k_gitlab_template =
#include "gitlab.yml.inc"
    ;

using Placeholders = std::map<std::string, std::string>;

// Replaces each @NAME@, in one pass, so that a value is never expanded.
std::string expand_template(std::string_view text, const Placeholders& placeholders) {
  static const re2::RE2 k_placeholder("((?s).*?)@([A-Z_]+)@");
  re2::StringPiece rest(text.data(), text.size());
  std::string expanded;
  for (std::string literal, name; re2::RE2::Consume(&rest, k_placeholder, &literal, &name);)
    expanded += literal + placeholders.at(name);
  return expanded.append(rest.data(), rest.size());
}

// A JSON string is also one in TOML and YAML.
std::string quote_string(std::string_view text) { return nlohmann::json(escape_bytes(text)).dump(); }

std::string format_yaml_scalar(const std::string& text) {
  static const re2::RE2 k_plain(R"([a-z][\w ./~&()'"$=-]*)");
  return re2::RE2::FullMatch(text, k_plain) ? text : quote_string(text);
}

CiHost detect_ci_host(const Git& git) {
  if (std::filesystem::exists(git.get_root() / ".github/workflows")) return CiHost::github;
  if (std::filesystem::exists(git.get_root() / ".gitlab-ci.yml")) return CiHost::gitlab;
  return to_lower_case(git.get_remote_url()).contains("gitlab") ? CiHost::gitlab : CiHost::github;
}

// Only a merge request pipeline must succeed if there is one, so the job must not create one of its own, and must
// join one that other jobs create. A job without rules follows `workflow`, or else runs in branch pipelines.
std::string create_gitlab_rules(const std::filesystem::path& pipeline_file) {
  const std::string pipeline = std::filesystem::exists(pipeline_file) ? read_file(pipeline_file) : "";
  if (re2::RE2::PartialMatch(pipeline, "(?m)^workflow:") ||
      !re2::RE2::PartialMatch(pipeline, R"((?im)^[^#\n]*merge_request)"))
    return {};
  return "  rules:\n    - if: $CI_PIPELINE_SOURCE == \"merge_request_event\"\n"
         "    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH\n";
}

std::string format_gated_metrics() {
  std::vector<std::string> names;
  for (const Metric metric : k_core_metrics) {
    if (get_default_settings(metric).gated) names.push_back(quote_string(get_name(metric)));
  }
  names.push_back(quote_string(get_name(Metric::script_bytes)));
  return fmt::to_string(fmt::join(names, ", "));
}

std::string create_lhci_configuration(const AppSetup& app) {
  nlohmann::ordered_json collect;
  if (app.server_command.empty()) {
    collect = {{"staticDistDir", app.output_directory}, {"url", {"http://localhost/"}}};
  } else {
    collect = {{"startServerCommand", app.server_command},
               {"startServerReadyPattern", "listen|ready|localhost"},
               {"url", {app.server_url}}};
  }
  collect["numberOfRuns"] = 3;
  collect["settings"]["onlyCategories"] = {"performance"};
  return nlohmann::ordered_json{{"ci", {{"collect", collect}}}}.dump(2) + "\n";
}

class Initializer {
 public:
  explicit Initializer(std::optional<CiHost> ci_host) {
    if (git_.get_head().empty()) throw Error("run this in a git repository that has a commit");
    result_ = {.ci_host = ci_host.value_or(detect_ci_host(git_)),
               .default_branch = git_.guess_default_branch(),
               .app = detect_app_setup(git_)};
    if (result_.default_branch.empty()) throw Error("cannot tell the default branch; check it out first");
    if (git_.get_directory() == git_.get_root()) return;
    app_path_ = git_.get_directory().lexically_relative(git_.get_root());
    std::string slug = app_path_;
    re2::RE2::GlobalReplace(&slug, "[^A-Za-z0-9]+", "-");
    project_ = to_lower_case(slug);
    job_name_ += "-" + project_;
  }

  InitResult run() {
    write_new_file(git_.get_directory() / k_settings_path,
                   expand_template(k_settings_template,
                                   {{"BRANCH", quote_string(result_.default_branch)},
                                    {"METRICS", format_gated_metrics()},
                                    {"BUILD", quote_string(result_.app.build_command)},
                                    {"PROJECT", project_.empty() ? "" : fmt::format("project = \"{}\"\n", project_)}}));
    const auto configuration = find_lhci_configuration(git_.get_directory());
    if (write_new_file(configuration.empty() ? git_.get_directory() / "lighthouserc.json" : configuration,
                       create_lhci_configuration(result_.app)))
      result_.next_steps.emplace_back("To measure more than the front page, add URLs to lighthouserc.json.");
    result_.ci_host == CiHost::github ? write_github_workflow() : write_gitlab_job();
    return std::move(result_);
  }

 private:
  bool write_new_file(const std::filesystem::path& path, const std::string& content) {
    const bool exists = std::filesystem::exists(std::filesystem::symlink_status(path));
    if (!exists) write_file(path, content);
    (exists ? result_.existing_paths : result_.written_paths).push_back(path.lexically_relative(git_.get_directory()));
    return !exists;
  }

  // Each step starts in the repository's root, and leaves the working directory as it is.
  [[nodiscard]] std::string format_step(const std::string& command) const {
    return format_yaml_scalar(app_path_.empty() ? command
                                                : fmt::format("(cd {} && {})", quote_for_shell(app_path_), command));
  }

  [[nodiscard]] Placeholders create_job_placeholders(std::string_view measure_options) const {
    const AppSetup& app = result_.app;
    return {{"NAME", job_name_},
            {"BRANCH", quote_string(result_.default_branch)},
            {"BUILD",
             format_step(app.bootstrap_command + (app.bootstrap_command.empty() ? "" : " && ") + app.build_command)},
            {"MEASURE", format_step(fmt::format("{} measure {}", app.tidemark_command, measure_options))},
            {"RULES", create_gitlab_rules(git_.get_root() / ".gitlab-ci.yml")}};
  }

  void write_github_workflow() {
    write_new_file(
        git_.get_root() / fmt::format(".github/workflows/{}.yml", job_name_),
        expand_template(k_github_template, create_job_placeholders("--cache ~/tidemark --markdown ~/verdict.md")));
    result_.next_steps.push_back(
        fmt::format("Commit these files, open a pull request, and make `{}` a required check.", job_name_));
  }

  void write_gitlab_job() {
    const std::string job_path = fmt::format(".gitlab/{}.yml", job_name_);
    write_new_file(
        git_.get_root() / job_path,
        expand_template(k_gitlab_template, create_job_placeholders(R"(--cache "$CI_PROJECT_DIR/.tidemark-cache" )"
                                                                   R"(--markdown "$CI_PROJECT_DIR/verdict.md")")));
    const auto pipeline_file = git_.get_root() / ".gitlab-ci.yml";
    if (!write_new_file(pipeline_file, fmt::format("include:\n  - local: {}\n", job_path)) &&
        !read_file(pipeline_file).contains(job_path)) {
      result_.next_steps.push_back(fmt::format(
          "Add `- local: {}` under `include:` in .gitlab-ci.yml. The job is in the stage `test`.", job_path));
    }
    result_.next_steps.emplace_back(
        "Create a project access token with the scope write_repository, and save it as the protected, masked CI/CD "
        "variable TIDEMARK_TOKEN.");
    result_.next_steps.emplace_back("Commit these files, and open a merge request.");
  }

  Git git_;
  InitResult result_;
  std::string app_path_;  // From the repository's root; empty if the app is there.
  std::string project_;
  std::string job_name_ = "performance";
};

}  // namespace

InitResult initialize_project(std::optional<CiHost> ci_host) { return Initializer(ci_host).run(); }

}  // namespace tidemark
