#include "history/export.h"

#include <fcntl.h>
#include <unistd.h>

#include <string>

#include "history/snapshot.h"
#include "storage/file_kind.h"
#include "storage/meta.h"
#include "util/files.h"

namespace tidemark {
namespace {

void sync_file(const std::filesystem::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || fsync(file.get()) != 0) throw Error("cannot write {}: {}", path.string(), describe_errno());
}

void check_replaceable(const std::string& target, const std::filesystem::path& file, storage::FileKind kind) {
  const storage::FileKind found = storage::detect_file_kind(target);
  if (found == storage::FileKind::none || found == kind) return;
  std::string_view description = "no copy that tidemark made";
  if (found == storage::FileKind::live) description = "a database that has been in use";
  if (found == storage::FileKind::backup) description = "a backup, with runs that a baseline copy lacks";
  if (found == storage::FileKind::snapshot) description = "a baseline copy";
  throw Error("{} is {}, and was left as it is; name another file, or delete it first", file.string(), description);
}

void write_database_file(storage::Database& content, const std::string& source_path,
                         const std::filesystem::path& file) {
  const std::string target = std::filesystem::weakly_canonical(std::filesystem::absolute(file));
  for (const char* suffix : {"", "-wal", "-shm", ".lock"}) {
    if (target == source_path + suffix) throw Error("{} is the database itself; name another file", file.string());
  }
  std::error_code absent;
  // A new database may still have all its content in the write-ahead log.
  if (storage::LockFile::is_daemon_running(target) ||
      (std::filesystem::file_size(target + "-wal", absent) > 0 && !absent &&
       storage::detect_file_kind(target) != storage::FileKind::snapshot)) {
    throw Error("{} is a database in use; name another file", file.string());
  }
  check_replaceable(target, file,
                    storage::k_is_snapshot.get(content) ? storage::FileKind::snapshot : storage::FileKind::backup);

  const auto temporary = get_temporary_path(target);
  try {
    create_file(ReadPermissions::load(source_path), temporary);
    content.copy_to(temporary);
    sync_file(temporary);
    std::filesystem::rename(temporary, target);
    sync_file(temporary.parent_path());
  } catch (...) {
    std::filesystem::remove(temporary, absent);
    throw;
  }
}

}  // namespace

void export_database(storage::Database& db, const std::filesystem::path& file) {
  write_database_file(db, db.get_path(), file);
}

void export_snapshot(const Materializer& materializer, const std::filesystem::path& file) {
  constexpr int k_small_pages = 1024;  // Most of its tables hold little.
  storage::Database copy("", storage::Access::create, k_small_pages);
  fill_snapshot(materializer, copy);
  write_database_file(copy, materializer.get_db().get_path(), file);
}

}  // namespace tidemark
