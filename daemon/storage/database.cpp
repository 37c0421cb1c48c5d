#include "storage/database.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include "storage/format.h"
#include "storage/meta.h"

namespace tidemark::storage {
namespace {

constexpr int k_busy_timeout_ms = 10'000;

// Memory statistics would take a process-wide mutex for every allocation.
void configure_sqlite() {
  static std::once_flag once;
  std::call_once(once, [] { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); });
}

CorruptDatabase create_corrupt_file_error(const std::string& path) {
  return CorruptDatabase("{} is corrupt and was left as it is; restore a backup, or move it away and ingest again",
                         path);
}

}  // namespace

std::string format_insert_clause(std::string_view table, std::string_view columns) {
  std::string sql = fmt::format(" INTO {}({}) VALUES (?", table, columns);
  for (auto more = std::ranges::count(columns, ','); more > 0; --more) sql += ", ?";
  return sql + ")";
}

bool has_write_ahead_log(sqlite3* handle) {
  constexpr int k_offset = 18;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  char version = 0;
  return file->pMethods->xRead(file, &version, 1, k_offset) != SQLITE_OK || version == 2;
}

bool may_write(const std::string& path) { return access(path.c_str(), W_OK) == 0; }

Database::Database(const std::string& path, Access access, int page_bytes)
    : path_(path.empty() ? "" : std::filesystem::weakly_canonical(std::filesystem::absolute(path))), access_(access) {
  const bool exists = std::filesystem::exists(path_);
  if (!exists && access != Access::create) {
    throw Error("there is no database at {}; name it with --db, or make one with `tidemark ingest` or `tidemark watch`",
                path);
  }
  if (exists && is_writable() && !may_write(path_)) {
    throw Error("cannot write {}: {}; run this as the database's owner", path_, describe_errno());
  }
  configure_sqlite();
  sqlite3* handle = nullptr;
  const int mode = is_writable() ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  const int result = sqlite3_open_v2(path_.c_str(), &handle, mode | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  if (result != SQLITE_OK) fail();
  sqlite3_busy_timeout(handle, k_busy_timeout_ms);
  // Only the destructor checkpoints on close, when it has the lock, and never for a refused file.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // Readers without write permission need the side files to exist, also after we have stopped.
  int persist = 1;
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);

  // A killed process left the log of a file that this one replaced, and SQLite would apply it.
  if (exists && is_writable() && std::filesystem::exists(path_ + "-wal") && !has_write_ahead_log(handle)) {
    for (const char* suffix : {"-wal", "-shm"}) std::filesystem::remove(path_ + suffix);
  }

  const Format format = inspect_format(*this);
  if (format == Format::empty && access != Access::create) {
    throw Error("{} is empty, and no tidemark database; check --db, or the download that should have brought it",
                path_);
  }
  run_script("PRAGMA cache_size = -16000");
  if (!is_writable()) return;
  // An empty file has nothing to lose, and each write sets its own durability.
  if (format == Format::empty) run_script(fmt::format("PRAGMA page_size = {}; PRAGMA synchronous = OFF", page_bytes));
  open_for_writing(format == Format::current && k_is_snapshot.get(*this));
  if (format != Format::empty) return;
  write([&] {
    is_new_ = inspect_format(*this) == Format::empty;
    if (is_new_) upgrade(*this);
  });
}

void Database::open_for_writing(bool is_snapshot) {
  run_script("PRAGMA journal_size_limit = 8388608");
  if (path_.empty()) return;
  lock_.emplace(path_);
  // The next download replaces a snapshot, and must not find this one's journal.
  if (is_snapshot) return run_script("PRAGMA journal_mode = MEMORY");
  if (load_or_default<std::string>("PRAGMA journal_mode") != "wal") {
    const std::scoped_lock lock(*lock_);
    if (load_or_default<std::string>("PRAGMA journal_mode = WAL") != "wal") {
      throw Error("{} cannot use a write-ahead log; keep the database on a local file system", path_);
    }
  }
}

Database::~Database() {
  statements_.clear();
  if (!lock_ || !lock_->try_lock()) return;
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  handle_.reset();
}

void Database::check_integrity_if_small() {
  constexpr std::int64_t k_small_bytes = std::int64_t{4} << 20U;
  if (is_new_ ||
      load_or_default<std::int64_t>("PRAGMA page_count") * load_or_default<int>("PRAGMA page_size") > k_small_bytes)
    return;
  if (load_or_default<std::string>("PRAGMA quick_check(1)") != "ok") throw create_corrupt_file_error(path_);
}

void Database::write(const std::function<void()>& work, Durability durability) {
  std::unique_lock<LockFile> lock;
  if (lock_) lock = std::unique_lock(*lock_);
  run_script(durability == Durability::synced ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  run("BEGIN IMMEDIATE");
  try {
    work();
    run("COMMIT");
  } catch (...) {
    roll_back();
    throw;
  }
}

void Database::read(const std::function<void()>& work) {
  if (sqlite3_get_autocommit(handle_.get()) == 0) return work();
  run("BEGIN");
  try {
    work();
  } catch (...) {
    roll_back();
    throw;
  }
  roll_back();
}

// After some errors SQLite has already rolled back.
void Database::roll_back() {
  if (sqlite3_get_autocommit(handle_.get()) == 0) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

std::unique_ptr<Database> Database::create_temporary_copy() {
  auto copy = std::make_unique<Database>("", Access::create, load_or_default<int>("PRAGMA page_size"));
  sqlite3_backup* backup = sqlite3_backup_init(copy->handle_.get(), "main", handle_.get(), "main");
  sqlite3_backup_step(backup, -1);
  if (backup == nullptr || sqlite3_backup_finish(backup) != SQLITE_OK) copy->fail();
  return copy;
}

void Database::switch_to_temporary_copy(Access access) {
  const auto temporary = create_temporary_copy();
  std::swap(handle_, temporary->handle_);
  std::swap(statements_, temporary->statements_);
  access_ = access;
}

void Database::define_function(const char* name, bool (*test)(std::string_view, std::string_view)) {
  const auto call = [](sqlite3_context* context, int /*count*/, sqlite3_value** values) {
    const auto text = [&](int i) { return reinterpret_cast<const char*>(sqlite3_value_text(values[i])); };
    const auto function = reinterpret_cast<decltype(test)>(sqlite3_user_data(context));
    sqlite3_result_int(context, text(0) != nullptr && text(1) != nullptr && function(text(0), text(1)) ? 1 : 0);
  };
  if (sqlite3_create_function(handle_.get(), name, 2, SQLITE_UTF8, reinterpret_cast<void*>(test), call, nullptr,
                              nullptr) != SQLITE_OK)
    fail();
}

void Database::define_function(const char* name, std::string (*convert)(std::string_view)) {
  const auto call = [](sqlite3_context* context, int /*count*/, sqlite3_value** values) {
    const auto* bytes = static_cast<const char*>(sqlite3_value_blob(values[0]));
    try {
      const std::string result = reinterpret_cast<decltype(convert)>(sqlite3_user_data(context))(
          {bytes, static_cast<std::size_t>(sqlite3_value_bytes(values[0]))});
      sqlite3_result_text64(context, result.data(), result.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
    } catch (const std::exception& error) {  // It cannot cross SQLite's frames.
      sqlite3_result_error(context, error.what(), -1);
    }
  };
  if (sqlite3_create_function(handle_.get(), name, 1, SQLITE_UTF8, reinterpret_cast<void*>(convert), call, nullptr,
                              nullptr) != SQLITE_OK)
    fail();
}

bool Database::erase_free_pages() {
  if (!lock_) return true;
  const std::scoped_lock lock(*lock_);
  run_script("VACUUM");
  return !load_or_default<bool>("PRAGMA wal_checkpoint(TRUNCATE)");
}

void Database::run_script(const std::string& sql) {
  if (sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

sqlite3_stmt* Database::prepare(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second.get();
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v3(handle_.get(), sql.data(), static_cast<int>(sql.size()), SQLITE_PREPARE_PERSISTENT, &statement,
                         nullptr) != SQLITE_OK) {
    fail();
  }
  statements_.try_emplace(std::string(sql), statement, sqlite3_finalize);
  return statement;
}

bool Database::has_row(Cursor& cursor) {
  const int result = cursor.step();
  if (result != SQLITE_ROW && result != SQLITE_DONE) fail();
  return result == SQLITE_ROW;
}

void Database::fail() const {
  const std::string_view message = sqlite3_errmsg(handle_.get());
  const int system_error = sqlite3_system_errno(handle_.get());
  switch (sqlite3_errcode(handle_.get())) {
    case SQLITE_NOTADB:
      throw CorruptDatabase("{} is not a tidemark database and was left as it is; name another with --db", path_);
    case SQLITE_CORRUPT:
      throw create_corrupt_file_error(path_);
    case SQLITE_FULL:
      throw Error("cannot write {}: the disk is full; free some space", path_);
    case SQLITE_IOERR:
      throw Error("cannot use {}: {}; the disk may be full or failing", path_, message);
    case SQLITE_BUSY:
      throw Error("cannot use {}: another program is writing to it; close that and try again", path_);
    case SQLITE_CANTOPEN:
      throw Error("cannot open {}: {}", path_, system_error == 0 ? std::string(message) : describe_errno(system_error));
    default:
      throw Error("cannot use {}: {}", path_, message);
  }
}

}  // namespace tidemark::storage
