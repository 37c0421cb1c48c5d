#include <filesystem>

#include "cli/common.h"
#include "ingest/drop_directory.h"
#include "report/render.h"
#include "storage/meta.h"

namespace tidemark {

ExitCode run_ingest_command(const Arguments& arguments) {
  if (storage::is_sqlite_file(arguments.get_operand())) {
    throw Error("{} is a database, not a directory; if it is a Lighthouse CI server's, use `tidemark import`",
                arguments.get_operand());
  }
  const std::string directory = resolve_directory(arguments.get_operand());
  const JobOptions options = arguments.get_job_options();
  if (options.metadata != JobMetadata() && options.overrides.sha.empty())
    throw Error("--base and --pages describe one commit; name it with --sha");
  const bool exists = std::filesystem::exists(arguments.database);
  if (!exists) load_settings("", arguments.settings);

  // A dry run reads everything into a scratch database under the same settings.
  storage::Database db(arguments.dry_run ? "" : arguments.database, storage::Access::create);
  if (arguments.dry_run && exists) {
    storage::Database real(arguments.database, storage::Access::read);
    storage::k_settings.set(db, storage::k_settings.get(real));
  }
  db.check_integrity_if_small();
  Materializer materializer(db);
  if (!arguments.settings.empty()) {
    const auto busy = show_while_busy("applying the settings");
    materializer.change_settings(arguments.settings);
  }

  Root root = open_ingested_directory(materializer, directory, options.overrides);
  if (options.metadata != JobMetadata()) attach_job_metadata(materializer, root, "", options.metadata);

  const RunNumber last_run = storage::k_last_run.get(db);
  const Time started = now();
  ReaderPool pool;
  IngestJob job(materializer, pool, root, ScanMode::full);
  add_whole_directory(db, root, job);
  Progress progress;
  job.finish([&] { progress.create_read_callback()(job.count_files()); });
  progress.clear();
  print(render(
      IngestSummary{directory, arguments.dry_run, job.get_file_counts(), load_ingest_statistics(db, last_run, started)},
      arguments.style));
  return ExitCode::ok;
}

}  // namespace tidemark
