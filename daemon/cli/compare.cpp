#include <optional>

#include "cli/common.h"
#include "commands/gate.h"
#include "report/render.h"

namespace tidemark {

ExitCode run_compare_command(const Arguments& arguments) {
  const auto& names = arguments.operands;
  if (names.size() > 2) throw Error("compare takes one build or two");
  const BuildQuery after{names.back(), arguments.labels.branch, arguments.labels.project};
  std::optional<BuildQuery> before;
  if (names.size() == 2) before = {names.front(), "", after.project};

  OpenDatabase opened(arguments, get_gate_access(arguments.database));
  synchronize_if_absent(opened, after);
  if (before) synchronize_if_absent(opened, *before);
  print(render(compare(opened.materializer, before, after), arguments.style));
  return ExitCode::ok;
}

}  // namespace tidemark
