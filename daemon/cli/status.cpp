#include "cli/common.h"
#include "ipc/control_socket.h"
#include "report/render.h"

namespace tidemark {

ExitCode run_status_command(const Arguments& arguments) {
  OpenDatabase opened(arguments, storage::Access::read);
  Overview overview;
  opened.db.read([&] { overview = load_overview(opened.materializer); });
  if (overview.is_daemon_running) {
    overview.daemon_state =
        send_daemon_request(opened.db.get_path(), RequestType::state).value_or("it does not answer");
  }
  print(render(overview, arguments.style));
  return ExitCode::ok;
}

}  // namespace tidemark
