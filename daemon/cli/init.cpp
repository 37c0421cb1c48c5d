#include "measure/init.h"

#include "cli/common.h"
#include "report/json.h"

namespace tidemark {

ExitCode run_init_command(const Arguments& arguments) {
  const InitResult result = initialize_project(find_by_name<CiHost>(arguments.ci_host));
  const AppSetup& app = result.app;
  if (arguments.style.format == Format::json) {
    print(dump({{"ci", result.ci_host},
                {"default_branch", result.default_branch},
                {"package_manager", app.package_manager},
                {"build", app.build_command},
                {"output_directory", convert_to_nullable(app.output_directory)},
                {"server", convert_to_nullable(app.server_command)},
                {"written", result.written_paths},
                {"existing", result.existing_paths},
                {"next_steps", result.next_steps}}));
    return ExitCode::ok;
  }
  TextWriter text(arguments.style);
  text.add_line("CI              {}", get_name(result.ci_host));
  text.add_line("Default branch  {}", result.default_branch);
  text.add_line("Build           {}", app.build_command);
  text.add_line("Served from     {}", app.server_command.empty() ? app.output_directory : app.server_command);
  text.add_heading("Files");
  for (const std::string& path : result.written_paths) text.add_line("  wrote {}", path);
  for (const std::string& path : result.existing_paths) text.add_line("  kept {}, which already exists", path);
  text.add_heading("Next");
  for (const std::string& step : result.next_steps) text.add_line("  {}", step);
  print(text.str());
  return ExitCode::ok;
}

}  // namespace tidemark
