#include "measure/measure.h"

#include "measure/measurement_loop.h"
#include "model/commit.h"
#include "util/log.h"

namespace tidemark {
namespace {

MeasuredCode describe_measured_code(const Project& project) {
  const Labeler labeler(project.settings.assignment);
  JobOptions options = project.options.job;
  options.overrides.project = project.settings.measure.project;
  MeasuredCode code{.directory = project.git.get_directory()};
  if (project.options.is_batch) {
    code.manifest = {
        .branch = options.overrides.branch, .project = options.overrides.project, .metadata = options.metadata};
    code.is_base = options.overrides.branch.empty() || labeler.is_base(options.overrides.branch);
    return code;
  }
  // The job of a pushed branch fetches only that branch, and is not told where it left the base branch.
  if (const auto& job = project.ci_job;
      job && job->may_be_base && !labeler.is_base(job->branch) && !job->default_branch.empty())
    project.git.fetch_branch(job->default_branch);
  code.manifest =
      describe_checkout(options, labeler, project.is_in_ci ? LocalChanges::ignored : LocalChanges::form_new_revision);
  if (!code.manifest.sha && code.manifest.metadata.ancestors.empty())
    throw Error("cannot tell the commit; run this in a git checkout, or pass --batch to measure a deployed site");
  if (code.manifest.branch.empty()) code.manifest.branch = "(detached)";
  code.manifest.metadata.never_base |= !code.manifest.sha;
  code.is_base = !code.manifest.metadata.never_base && labeler.is_base(code.manifest.branch);
  if (!code.manifest.sha && project.saves_results) log("the checkout has uncommitted edits, so nothing is saved");
  return code;
}

// The loop has ended, so nothing would settle a page that is still suspect.
ExitCode get_final_exit_code(ExitCode gate_exit_code, const MeasureSettings& settings) {
  if (settings.report_only) return ExitCode::ok;
  return gate_exit_code == ExitCode::retry ? ExitCode::unjudged : gate_exit_code;
}

// Returns a sentence if the branch has changed the settings, and those of its base commit give a worse exit code.
std::string compare_with_base_settings(const Project& project, const MeasuredCode& code,
                                       const std::vector<Attempt>& attempts, ExitCode gate_exit_code) {
  const auto& ancestors = code.manifest.metadata.ancestors;
  const bool has_own_settings =
      project.store.kind != StoreLocation::Kind::daemon && project.store.kind != StoreLocation::Kind::snapshot_url;
  const ExitCode exit_code = get_final_exit_code(gate_exit_code, project.settings.measure);
  if (code.is_base || ancestors.empty() || !has_own_settings || exit_code == ExitCode::fail) return {};
  auto base_settings = project.load_settings_at(ancestors.front());
  if (!base_settings) return {};
  base_settings->measure.report_only |= project.options.overrides.report_only;
  if (base_settings->gate != project.settings.gate || base_settings->assignment != project.settings.assignment) {
    const auto backend = open_base_settings_backend(project, code.manifest, *base_settings);
    for (const Attempt& attempt : attempts) backend->submit(attempt);
    gate_exit_code = backend->gate({Format::json}).exit_code;
  }
  const ExitCode base_exit_code = get_final_exit_code(gate_exit_code, base_settings->measure);
  if (base_exit_code == ExitCode::ok || base_exit_code == exit_code) return {};
  return fmt::format("This branch changes {}. With the settings of its base commit, {}, it {}.", k_settings_path,
                     shorten_sha(ancestors.front()), base_exit_code == ExitCode::fail ? "fails" : "does not pass");
}

std::string add_notices(std::string text, Format format, const std::string& warning, const std::string& footer) {
  if (format == Format::json) {
    Json json = Json::parse(text);
    json["settings_warning"] = convert_to_nullable(warning);
    return dump(json);
  }
  if (format == Format::junit) return text;
  if (!warning.empty()) text.insert(0, fmt::format("{0}{1}{0}\n\n", format == Format::markdown ? "**" : "", warning));
  return footer.empty() ? text : fmt::format("{}\n{}\n", text, footer);
}

}  // namespace

ExitCode run_measurement(const Project& project, const std::function<void(const RenderVerdict&)>& publish) {
  const MeasuredCode code = describe_measured_code(project);
  const MeasureSettings& settings = project.settings.measure;
  project.report_progress(fmt::format("fetching the history from {}", project.store.name));
  const auto backend = open_backend(project, code.manifest, code.is_base);
  const auto& ancestors = code.manifest.metadata.ancestors;
  LazyBuild control_build(project, ancestors.empty() ? "" : ancestors.front());
  MeasurementLoop loop(project, *backend, code, control_build);
  const Json verdict = loop.run();
  if (verdict.is_null()) {
    log("cannot judge: the collect command wrote no usable Lighthouse or WebPageTest result; see its output above");
    return ExitCode::unjudged;
  }

  const auto gate_exit_code = static_cast<ExitCode>(verdict.at("exit_code").get<int>());
  const ExitCode exit_code = get_final_exit_code(gate_exit_code, settings);
  const std::string warning = compare_with_base_settings(project, code, loop.get_attempts(), gate_exit_code);
  std::string footer;
  if (gate_exit_code == ExitCode::unjudged && !verdict.at("undecided").empty() && settings.build_command.empty())
    footer = "Set measure.build, and tidemark builds the base commit and compares with that.";
  if (exit_code == ExitCode::ok && gate_exit_code != ExitCode::ok)
    footer = "This job only reports, so it exits with 0.";
  publish([&](Style style) { return add_notices(backend->gate(style).text, style.format, warning, footer); });
  backend->finish();
  return exit_code;
}

}  // namespace tidemark
