#include <filesystem>

#include "cli/commands.h"
#include "ingest/drop_directory.h"
#include "service/daemon.h"

namespace tidemark {
namespace {

// A missing directory is an error, unless it was watched before: its file system may not be mounted yet.
std::string resolve_drop_directory(const Arguments& arguments) {
  if (!std::filesystem::exists(arguments.get_operand()) && std::filesystem::exists(arguments.database)) {
    storage::Database db(arguments.database, storage::Access::write);
    const auto saved = load_drop_directory(db);
    if (saved && saved->path == resolve_path(arguments.get_operand())) return saved->path;
  }
  return resolve_directory(arguments.get_operand());
}

}  // namespace

ExitCode run_watch_command(const Arguments& arguments) {
  if (!std::filesystem::exists(arguments.database)) load_settings("", arguments.settings);
  run_daemon(arguments.database, resolve_drop_directory(arguments), arguments.settings);
  return ExitCode::ok;
}

}  // namespace tidemark
