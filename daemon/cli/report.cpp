#include "cli/common.h"
#include "site/site.h"

namespace tidemark {

ExitCode run_report_command(const Arguments& arguments) {
  constexpr unsigned k_max_threads = 8;
  const OpenDatabase opened(arguments, storage::Access::read);
  Progress progress;
  const WriteResult written =
      SiteWriter(std::min(std::thread::hardware_concurrency(), k_max_threads))
          .write(opened.materializer, arguments.get_operand(), [&](std::size_t done, std::size_t total) {
            progress.show(fmt::format("writing the site: {}%", 100 * done / total));
          });
  progress.clear();
  print(render(written, arguments.style));
  return ExitCode::ok;
}

}  // namespace tidemark
