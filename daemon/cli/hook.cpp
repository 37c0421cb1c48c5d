#include "alerts/hook.h"

#include "alerts/event.h"
#include "cli/common.h"
#include "report/render.h"
#include "util/log.h"

namespace tidemark {

// It changes nothing, so it can try a settings file before the daemon has it.
ExitCode run_hook_command(const Arguments& arguments) {
  const Settings settings = arguments.settings.file.empty()
                                ? OpenDatabase(arguments, storage::Access::read).materializer.get_settings()
                                : load_settings("", arguments.settings);
  if (settings.hook_command.empty()) throw Error("no hook is set; set hook.command");
  const auto failure = run_hook(settings, create_sample_event());
  if (failure) {
    log("the hook failed: {}", *failure);
    return ExitCode::fail;
  }
  print(arguments.style.format == Format::json ? create_sample_event() : "The hook took the sample event.\n");
  return ExitCode::ok;
}

}  // namespace tidemark
