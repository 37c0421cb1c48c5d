#include "cli/common.h"
#include "report/render.h"

namespace tidemark {

ExitCode run_changes_command(const Arguments& arguments) {
  const Time since = parse_time_option("--since", arguments.since);
  OpenDatabase opened(arguments, storage::Access::read);
  opened.db.read(
      [&] { print(render(load_changes_since(opened.db, since, arguments.labels.project), arguments.style)); });
  return ExitCode::ok;
}

}  // namespace tidemark
