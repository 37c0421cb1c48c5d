// `exclude` and `accept`.

#include "commands/decide.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "cli/common.h"
#include "report/render.h"
#include "util/environment.h"

namespace tidemark {
namespace {

// Under sudo, returns the invoking user.
std::string get_user_name() {
  if (const auto name = get_environment_variable("SUDO_USER"); !name.empty()) return escape_bytes(name);
  // Not getpwuid, which cannot work in a static program.
  const std::unique_ptr<FILE, int (*)(FILE*)> users(std::fopen("/etc/passwd", "re"), std::fclose);
  while (const passwd* entry = users ? fgetpwent(users.get()) : nullptr) {
    if (entry->pw_uid == geteuid()) return entry->pw_name;
  }
  const std::string name = get_environment_variable("USER");
  return name.empty() ? std::to_string(geteuid()) : escape_bytes(name);
}

ExitCode run_decision(const Arguments& arguments, DecisionKind kind) {
  DecisionRequest request{.kind = kind,
                          .build = {arguments.get_operand(), arguments.labels.branch, arguments.labels.project},
                          .page = arguments.page,
                          .reason = escape_bytes(trim(arguments.reason)),
                          .user = get_user_name(),
                          .undo = arguments.undo};
  if (request.reason.empty() && !request.undo) throw Error("say why with --reason; it is kept in the decisions view");
  if (arguments.operands.empty() == arguments.before.empty()) {
    throw Error("accept takes either a build or --before DATE");
  }
  if (!arguments.before.empty()) request.before = parse_time_option("--before", arguments.before);
  if (!arguments.metric.empty()) request.metric = parse_metric(arguments.metric);

  const bool may_come_first = !request.undo && (kind == DecisionKind::exclude || request.before);
  OpenDatabase opened(arguments, may_come_first ? storage::Access::create : storage::Access::write);
  if (kind == DecisionKind::accept && !request.before) synchronize_if_absent(opened, request.build);
  print(render(request, apply_decision_request(opened.materializer, request), arguments.style));
  return ExitCode::ok;
}

}  // namespace

ExitCode run_exclude_command(const Arguments& arguments) { return run_decision(arguments, DecisionKind::exclude); }

ExitCode run_accept_command(const Arguments& arguments) { return run_decision(arguments, DecisionKind::accept); }

}  // namespace tidemark
