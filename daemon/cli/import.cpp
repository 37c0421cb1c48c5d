#include <fmt/format.h>

#include "cli/common.h"
#include "report/render.h"

namespace tidemark {

ExitCode run_import_command(const Arguments& arguments) {
  storage::LhciDatabase file(arguments.get_operand());
  file.load_builds();  // A wrong file must not leave a new, empty database behind.
  OpenDatabase opened(arguments, storage::Access::create);
  Progress progress;
  const ImportResult imported =
      import_lhci(opened.materializer, file, arguments.labels.project, [&](std::size_t done, std::size_t builds) {
        progress.show(fmt::format("importing: {} of {} builds", done, builds));
      });
  progress.clear();
  print(render(imported, arguments.style));
  return ExitCode::ok;
}

}  // namespace tidemark
