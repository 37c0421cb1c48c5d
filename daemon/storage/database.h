#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "storage/cursor.h"
#include "storage/lock_file.h"
#include "util/error.h"
#include "util/hash.h"

namespace tidemark::storage {

enum class Access {
  read,
  write,
  create,  // Write access; creates the database if it is missing or empty.
};

// Whether a commit must survive a power failure. Decisions and alerts must; rows that a rescan restores need not.
enum class Durability { rebuildable, synced };

// The two statements of Database::replace(), built from the result of format_insert_clause().
struct UpsertSql {
  explicit UpsertSql(const std::string& into) : if_new("INSERT OR IGNORE" + into), otherwise("REPLACE" + into) {}
  std::string if_new, otherwise;
};

// One connection, for one thread. It rejects a foreign, newer or corrupt file without modifying it, and leaves an
// outdated one for the Materializer to upgrade.
class Database {
 public:
  // An empty `path` creates a temporary database.
  Database(const std::string& path, Access access, int page_bytes = 8192);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  [[nodiscard]] const std::string& get_path() const { return path_; }
  [[nodiscard]] bool is_writable() const { return access_ != Access::read; }
  [[nodiscard]] bool is_new() const { return is_new_; }
  bool claim_for_daemon() { return is_claimed_ = lock_->claim_for_daemon(); }
  [[nodiscard]] bool has_other_daemon() const { return !is_claimed_ && LockFile::is_daemon_running(path_); }

  // Runs quick_check if the file is at most 4 MiB. In a larger one, corruption is detected on use.
  void check_integrity_if_small();

  // Runs `work` in a transaction, which an exception rolls back.
  void write(const std::function<void()>& work, Durability durability = Durability::rebuildable);
  // Runs `work` in a read transaction, or in the open transaction if there is one.
  void read(const std::function<void()>& work);

  // Returns a consistent copy in a temporary database.
  std::unique_ptr<Database> create_temporary_copy();

  // Replaces a read-only connection by one to a temporary copy, which write() can modify.
  void switch_to_temporary_copy(Access access);

  // Writes a consistent copy to `file`, which must be missing or empty.
  void copy_to(const std::string& file) { run("VACUUM INTO ?", file); }

  // Define SQL functions for migrations.
  void define_function(const char* name, bool (*test)(std::string_view, std::string_view));
  void define_function(const char* name, std::string (*convert)(std::string_view));

  // Rewrites the file and truncates its log, so that no deleted data remains. Returns false if a reader prevents that.
  bool erase_free_pages();

  void release_memory() { sqlite3_db_release_memory(handle_.get()); }

  void run_script(const std::string& sql);

  // Returns the number of rows changed.
  template <class... Args>
  std::int64_t run(std::string_view sql, const Args&... args) {
    Cursor cursor(prepare(sql));
    (cursor.bind(args), ...);
    while (has_row(cursor)) {
    }
    return sqlite3_changes(handle_.get());
  }

  template <class Id, class... Args>
  Id insert(std::string_view sql, const Args&... args) {
    run(sql, args...);
    return static_cast<Id>(sqlite3_last_insert_rowid(handle_.get()));
  }

  // Inserts or replaces a row, and returns its id. It tries INSERT first, because REPLACE makes SQLite journal each
  // page that it changes.
  template <class... Args>
  std::int64_t replace(const UpsertSql& sql, const Args&... args) {
    if (run(sql.if_new, args...) == 0) run(sql.otherwise, args...);
    return sqlite3_last_insert_rowid(handle_.get());
  }

  // Calls `visit` for each row until it returns false. `visit` may run any statement except this one.
  template <class Row, class Callback, class... Args>
  void for_each_row_while(const Callback& visit, std::string_view sql, const Args&... args) {
    Cursor cursor(prepare(sql));
    (cursor.bind(args), ...);
    for (Row row{}; has_row(cursor);) {
      cursor.read(row);
      if (!visit(row)) return;
    }
  }

  template <class Row, class Callback, class... Args>
  void for_each_row(const Callback& visit, std::string_view sql, const Args&... args) {
    const auto visit_all = [&](Row& row) {
      visit(row);
      return true;
    };
    for_each_row_while<Row>(visit_all, sql, args...);
  }

  template <class Row, class... Args>
  std::vector<Row> load_all(std::string_view sql, const Args&... args) {
    std::vector<Row> rows;
    for_each_row<Row>([&](Row& row) { rows.push_back(std::move(row)); }, sql, args...);
    return rows;
  }

  template <class Row, class... Args>
  std::optional<Row> find_first(std::string_view sql, const Args&... args) {
    Cursor cursor(prepare(sql));
    (cursor.bind(args), ...);
    std::optional<Row> row;
    if (has_row(cursor)) cursor.read(row.emplace());
    return row;
  }

  // Returns the first row, or a value-initialized Row if there is none.
  template <class Row, class... Args>
  Row load_or_default(std::string_view sql, const Args&... args) {
    return find_first<Row>(sql, args...).value_or(Row{});
  }

 private:
  void open_for_writing(bool is_snapshot);
  sqlite3_stmt* prepare(std::string_view sql);
  bool has_row(Cursor& cursor);
  void roll_back();
  [[noreturn]] void fail() const;

  std::string path_;
  Access access_;
  bool is_new_ = false;
  bool is_claimed_ = false;
  std::optional<LockFile> lock_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
  struct SqlHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view sql) const { return Hash::compute(sql); }
  };
  std::unordered_map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, SqlHash, std::equal_to<>>
      statements_;
};

// Returns " INTO table(a, b) VALUES (?, ?)" for the `columns` "a, b".
std::string format_insert_clause(std::string_view table, std::string_view columns);

// Reads the file's header; a -wal file may be left from another database.
bool has_write_ahead_log(sqlite3* handle);

// Returns true if this user can write the database at `path`.
bool may_write(const std::string& path);

}  // namespace tidemark::storage
