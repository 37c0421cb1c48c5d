#include "cli/common.h"
#include "ingest/drop_directory.h"
#include "model/commit.h"
#include "util/log.h"

namespace tidemark {

ExitCode run_label_command(const Arguments& arguments) {
  const Manifest manifest = write_manifest(resolve_directory(arguments.get_operand()), arguments.get_job_options(),
                                           load_settings("", arguments.settings).assignment);
  const JobMetadata& metadata = manifest.metadata;
  log("labelled {} as {} on {}, with {} and {}", arguments.get_operand(), shorten_sha(*manifest.sha), manifest.branch,
      format_count(std::ssize(metadata.ancestors), "ancestor"),
      format_count(std::ssize(metadata.accept_files), "accept file"));
  print(*manifest.sha + "\n");
  return ExitCode::ok;
}

}  // namespace tidemark
