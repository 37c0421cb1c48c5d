#include "storage/file_kind.h"

#include <fmt/format.h>

#include <memory>
#include <string>

#include "storage/format.h"

namespace tidemark::storage {

FileKind detect_file_kind(const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::exists(path, absent)) return FileKind::none;
  if (!std::filesystem::is_regular_file(path)) return FileKind::foreign;
  if (std::filesystem::is_empty(path)) return FileKind::none;

  std::string uri = "file:";
  for (const unsigned char byte : path.string()) uri += fmt::format("%{:02x}", byte);
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2((uri + "?immutable=1").c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle(opened, sqlite3_close);
  const auto has_row = [&](const std::string& sql) {
    const auto stop = [](void* /*unused*/, int /*unused*/, char** /*unused*/, char** /*unused*/) { return 1; };
    return sqlite3_exec(opened, sql.c_str(), stop, nullptr, nullptr) == SQLITE_ABORT;
  };
  if (result != SQLITE_OK) return FileKind::foreign;
  if (has_row("SELECT 1 FROM _meta WHERE key = 'is_baseline'")) return FileKind::snapshot;
  if (!has_row(fmt::format("SELECT 1 FROM pragma_application_id WHERE application_id = {}", k_application_id)))
    return FileKind::foreign;
  return has_write_ahead_log(opened) ? FileKind::live : FileKind::backup;
}

}  // namespace tidemark::storage
