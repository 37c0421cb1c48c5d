#include "cli/common.h"
#include "report/render.h"

namespace tidemark {

ExitCode run_prune_command(const Arguments& arguments) {
  OpenDatabase opened(arguments, arguments.dry_run ? storage::Access::read : storage::Access::write);
  const PruneResult summary = prune_expired(opened.materializer, arguments.dry_run);
  print(render(summary, arguments.style));
  if (!summary.failures.empty()) throw Error("{}", describe_failures(summary));
  return ExitCode::ok;
}

}  // namespace tidemark
