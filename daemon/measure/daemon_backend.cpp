// Uploads raw reports into the drop directory, and asks `tidemark` on the daemon's machine. The same shell commands run
// locally and over ssh.

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "history/store_layout.h"
#include "measure/backend.h"
#include "parsers/manifest.h"
#include "report/escape.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/process.h"

namespace tidemark {
namespace {

Command create_host_command(const Project& project, const std::string& script) {
  if (!project.store.ssh_host.empty()) return {.arguments = {"ssh", project.store.ssh_host, script}};
  return {.arguments = {"sh", "-c", script}};
}

// Returns the shell words that start tidemark on the daemon's machine.
std::string format_tidemark_command(const Project& project) {
  const std::string program = project.store.ssh_host.empty()
                                  ? quote_for_shell(std::filesystem::read_symlink("/proc/self/exe").string())
                                  : "tidemark";
  return project.options.database.empty() ? program : program + " --db " + quote_for_shell(project.options.database);
}

class DaemonBackend final : public Backend {
 public:
  explicit DaemonBackend(const Project& project) : project_(project) {
    run_or_throw(create_host_command(project, fmt::format("cd -- {}", quote_for_shell(project.store.path))),
                 "use the store " + project.store.name);
  }

  void submit(const Attempt& attempt) override {
    const JobFile& job_file = attempt.job_file;
    write_file(attempt.report_directory / k_manifest_name, serialize_manifest(*job_file.manifest));
    if (!job_file.control_runs.empty()) {
      write_file(attempt.report_directory / fmt::format("control{}", k_job_file_extension),
                 serialize_job_file({.control_runs = job_file.control_runs}));
    }
    write_file(attempt.report_directory / k_done_name, "");
    Command pack{.arguments = {"tar", "--create", "--mode=ug+rw,o+r", "--"}, .directory = attempt.report_directory};
    for (const auto& entry : std::filesystem::directory_iterator(attempt.report_directory))
      pack.arguments.push_back(entry.path().filename());
    const std::string archive = run_or_throw(pack, "pack the reports");

    // A batch is labeled by the date in its path. A scan skips the directory until it is renamed.
    const std::string parent = join_path(project_.store.path, job_file.manifest->sha ? "jobs" : "nightly");
    const std::string name = fmt::format("{}-{:04x}", format_entry_time(now()),
                                         static_cast<std::uint16_t>(Hash::compute(job_file.runs.front().identity)));
    upload_path_ = join_path(parent, name);
    Command upload = create_host_command(
        project_, fmt::format("umask 002 && mkdir -p -- {0} && tar -xmf - --no-same-owner -C {0} && mv -- {0} {1}",
                              quote_for_shell(join_path(parent, "." + name)), quote_for_shell(upload_path_)));
    upload.input = archive;
    run_or_throw(upload, "upload to " + project_.store.name);
  }

  GateOutput gate(Style style) override {
    std::string script = fmt::format("{} gate {} --format {}", format_tidemark_command(project_),
                                     quote_for_shell(upload_path_), get_name(style.format));
    if (const auto form_factor = project_.options.form_factor)
      script += fmt::format(" --form-factor {}", get_name(*form_factor));
    ProcessResult result = run_process(create_host_command(project_, script));
    const auto exit_code = static_cast<ExitCode>(result.exit_code);
    if (exit_code == ExitCode::usage || exit_code > ExitCode::retry || result.output.empty())
      throw_process_error(result, "get the verdict from " + project_.store.name);
    return {exit_code, std::move(result.output)};
  }

  std::string load_status() override {
    return run_or_throw(create_host_command(project_, format_tidemark_command(project_) + " status --format json"),
                        "get the status of " + project_.store.name);
  }

 private:
  const Project& project_;
  std::string upload_path_;  // Of the last attempt.
};

}  // namespace

std::unique_ptr<Backend> open_daemon_backend(const Project& project) {
  if (project.saves_results) return std::make_unique<DaemonBackend>(project);
  const std::string script = fmt::format(
      R"(d=$(mktemp -d) && trap 'rm -r "$d"' EXIT && {} export --baseline "$d/b.db" >/dev/null && cat "$d/b.db")",
      format_tidemark_command(project));
  return open_snapshot_backend(
      project, run_or_throw(create_host_command(project, script), "get a baseline copy from " + project.store.name));
}

}  // namespace tidemark
