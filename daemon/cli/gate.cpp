#include "commands/gate.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <thread>

#include "cli/common.h"
#include "commands/history_gate.h"
#include "commands/loaded_urls.h"
#include "report/render.h"
#include "util/log.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

// Exits the process after `timeout`, in case it is blocked in a read or behind another writer.
std::jthread start_exit_timer(Duration timeout) {
  return std::jthread([timeout](const std::stop_token& stop) {
    if (!sleep_unless_stopped(stop, timeout)) return;
    log("timed out while catching up with the dropped files; raise --timeout, or see `tidemark status`");
    _exit(static_cast<int>(ExitCode::unjudged));
  });
}

GateResult run_history_gate(const Arguments& arguments) {
  const GateSettings settings = load_settings("", arguments.settings).gate;
  Metrics values;
  for (const std::string& operand : arguments.operands) {
    const auto equals = operand.find('=');
    const auto value = equals == std::string::npos ? std::nullopt : parse_number(operand.substr(equals + 1));
    if (!value || !is_plausible(*value)) throw Error("'{}' is not METRIC=VALUE, such as inp=205", operand);
    values[parse_metric(operand.substr(0, equals))] = value;
  }
  const auto pages = read_history(arguments.history);
  if (pages.size() > 1) throw Error(R"({} has several pages; gate takes one, as {{"lcp": [...]}})", arguments.history);
  return run_history_check(pages.empty() ? PageHistory() : pages.front(), values, settings);
}

GateResult run_build_gate(const Arguments& arguments) {
  if (arguments.operands.size() != 1) throw Error("gate takes one commit, build or directory");
  if (!arguments.settings.overrides.empty()) {
    throw Error(
        "gate judges by the saved settings, and takes --set only with --history; try others with `tidemark replay`");
  }
  const auto timeout = parse_duration(arguments.timeout);
  if (!timeout) throw Error("--timeout: '{}' is not a duration such as 90s or 10m", arguments.timeout);
  const GateRequest request{.target = arguments.get_operand(),
                            .options = arguments.get_job_options(),
                            .exit_code_policy = arguments.exit_code_policy,
                            .wait = arguments.wait,
                            .timeout = std::min<Duration>(*timeout, 24h * 365),
                            .control_directory = arguments.control_directory,
                            .form_factor = arguments.form_factor};
  const std::jthread exit_timer = start_exit_timer(request.timeout + 2s);

  OpenDatabase opened(arguments, get_gate_access(arguments.database));
  Progress progress;
  const auto show_waiting = [&](const GateResult& partial_result) {
    progress.show(fmt::format("waiting for {} to settle", partial_result.title));
  };
  GateResult result = run_gate(opened.materializer, request, {progress.create_read_callback(), show_waiting});
  if (arguments.style.format == Format::urls) result.retry_urls = find_loaded_urls(opened.materializer, result);
  return result;
}

bool is_stderr_stdout() {
  struct stat out{};
  struct stat err{};
  return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
         out.st_ino == err.st_ino;
}

}  // namespace

ExitCode run_gate_command(const Arguments& arguments) {
  const GateResult result = arguments.history.empty() ? run_build_gate(arguments) : run_history_gate(arguments);
  print(render(result, arguments.style));
  // A job that redirects the result to a file still needs the errors in its log.
  if (!is_stderr_stdout()) {
    for (const std::string& line : list_job_log_lines(result, arguments.style.format)) log("{}", line);
  }
  return result.get_exit_code();
}

}  // namespace tidemark
