// The commands that work on a checkout and its store: measure, bisect and store.

#include "measure/measure.h"

#include <fstream>

#include "cli/common.h"
#include "measure/bisect.h"
#include "measure/store_commands.h"
#include "model/commit.h"
#include "report/json.h"
#include "util/environment.h"
#include "util/files.h"
#include "util/log.h"
#include "util/process.h"

namespace tidemark {
namespace {

Project open_project(const Arguments& arguments) {
  defer_termination();
  MeasureOptions options = arguments.measure;
  options.settings_file = arguments.settings.file;
  options.form_factor = arguments.form_factor;
  options.job = arguments.get_job_options();
  return Project(std::move(options));
}

void write_summaries(const RenderVerdict& render_verdict, const std::string& markdown_file) {
  const std::string summary_file = get_environment_variable("GITHUB_STEP_SUMMARY");
  if (summary_file.empty() && markdown_file.empty()) return;
  const std::string markdown = render_verdict({Format::markdown});
  if (!summary_file.empty()) std::ofstream(summary_file, std::ios::app) << markdown;
  if (!markdown_file.empty()) write_file(markdown_file, markdown);
}

std::string render_bisection(const BisectResult& result, Style style) {
  if (style.format == Format::json) {
    return dump({{"page", result.page},
                 {"metric", result.metric},
                 {"last_good_sha", result.last_good_sha},
                 {"culprits", result.suspect_shas},
                 {"builds", result.build_count}});
  }
  TextWriter text(style);
  const bool is_exact = result.suspect_shas.size() == 1;
  text.add_line("{} of {} got worse in {}", result.metric, result.page,
                is_exact ? result.suspect_shas.front() : "one of these commits, which could not be told apart:");
  if (!is_exact) {
    for (const std::string& sha : result.suspect_shas) text.add_line("  {}", sha);
  }
  text.add_line("The last good commit is {}. That took {}.", shorten_sha(result.last_good_sha),
                format_count(result.build_count, "build"));
  return text.str();
}

std::vector<std::string> run_store_action(const Project& project, const std::string& action,
                                          const std::string& operand) {
  if (action == "list") return list_job_files(project);
  if (operand.empty()) throw Error("`store {}` needs an argument; see `tidemark store --help`", action);
  if (action == "remove") return remove_job_files(project, operand);
  storage::Database db(operand, action == "download" ? storage::Access::create : storage::Access::read);
  Materializer materializer(db);
  return action == "download" ? download_job_files(project, materializer) : upload_job_files(project, materializer);
}

}  // namespace

ExitCode run_measure_command(const Arguments& arguments) {
  return run_measurement(open_project(arguments), [&](const RenderVerdict& render_verdict) {
    print(render_verdict(arguments.style));
    try {
      write_summaries(render_verdict, arguments.markdown_file);
    } catch (const Error& error) {  // The results are still to be saved.
      log("{}", error.what());
    }
  });
}

ExitCode run_bisect_command(const Arguments& arguments) {
  const Project project = open_project(arguments);
  const BisectResult result =
      run_bisection(project, {.sha = arguments.get_operand(), .page = arguments.page, .metric = arguments.metric},
                    [&](const BisectResult& found) { print(render_bisection(found, arguments.style)); });
  if (!project.saves_results && result.build_count > 0)
    log("nothing was stored; --save adds these builds to the history");
  return result.suspect_shas.size() == 1 ? ExitCode::ok : ExitCode::unjudged;
}

ExitCode run_store_command(const Arguments& arguments) {
  const auto names = run_store_action(open_project(arguments), arguments.store_action, arguments.get_operand());
  TextWriter text(arguments.style);
  if (arguments.store_action == "list" || arguments.store_action == "remove") {
    for (const std::string& name : names) text.add_line("{}", name);
  } else {
    text.add_line("Copied {}.", format_count(std::ssize(names), "job file"));
  }
  print(arguments.style.format == Format::json ? dump({{"files", names}}) : text.str());
  return ExitCode::ok;
}

}  // namespace tidemark
