#include "history/export.h"

#include "cli/common.h"
#include "report/render.h"

namespace tidemark {

ExitCode run_export_command(const Arguments& arguments) {
  storage::Database db(arguments.database, storage::Access::read);
  const std::string file = arguments.get_operand();
  {
    const auto busy = show_while_busy("copying");
    arguments.baseline ? export_snapshot(Materializer(db), file) : export_database(db, file);
  }
  print(render(WriteResult{file, 1, static_cast<std::int64_t>(std::filesystem::file_size(file))}, arguments.style));
  return ExitCode::ok;
}

}  // namespace tidemark
