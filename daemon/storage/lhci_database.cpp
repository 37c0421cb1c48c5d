#include "storage/lhci_database.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

namespace tidemark::storage {
namespace {

// Reads incrementally, so that a report over the limit is never held in memory. It is empty for a null `blob`.
class BlobStream final : public Stream {
 public:
  explicit BlobStream(sqlite3_blob* blob) : blob_(blob, sqlite3_blob_close) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override {
    return blob_ ? sqlite3_blob_bytes(blob_.get()) : 0;
  }

 private:
  std::size_t fetch(char* buffer, std::size_t max_size, std::uint64_t offset) override {
    const std::size_t count = std::min<std::uint64_t>(max_size, *size() - offset);
    if (count > 0 &&
        sqlite3_blob_read(blob_.get(), buffer, static_cast<int>(count), static_cast<int>(offset)) != SQLITE_OK) {
      throw Error("the Lighthouse CI database is damaged, or has changed meanwhile; import a copy of it");
    }
    return count;
  }

  std::unique_ptr<sqlite3_blob, int (*)(sqlite3_blob*)> blob_;
};

}  // namespace

LhciDatabase::LhciDatabase(const std::string& path) : path_(path) {
  constexpr int k_server_busy_timeout_ms = 30'000;  // Its server may be writing.
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
  handle_.reset(opened);
  if (result != SQLITE_OK) fail();
  sqlite3_busy_timeout(opened, k_server_busy_timeout_ms);
}

void LhciDatabase::fail() const {
  throw Error("cannot read {} as the SQLite database of a Lighthouse CI server: {}", path_,
              sqlite3_errmsg(handle_.get()));
}

template <class Row, class... Args>
std::vector<Row> LhciDatabase::load_all(const char* sql, const Args&... args) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(handle_.get(), sql, -1, &prepared, nullptr) != SQLITE_OK) fail();
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  Cursor cursor(prepared);
  (cursor.bind(args), ...);
  std::vector<Row> rows;
  for (int result = cursor.step(); result != SQLITE_DONE; result = cursor.step()) {
    if (result != SQLITE_ROW) fail();
    cursor.read(rows.emplace_back());
  }
  return rows;
}

std::vector<LhciDatabase::Build> LhciDatabase::load_builds() {
  return load_all<Build>(
      "SELECT b.id, p.id, coalesce(nullif(slug, ''), name), baseBranch, hash, branch, ancestorHash, externalBuildUrl,"
      " coalesce(runAt, b.createdAt) AS time, lifecycle = 'sealed' FROM builds b JOIN projects p ON p.id = projectId "
      "ORDER BY time");
}

std::vector<LhciDatabase::Report> LhciDatabase::load_reports(const Build& build) {
  return load_all<Report>("SELECT rowid, id FROM runs WHERE projectId = ? AND buildId = ? ORDER BY +rowid",
                          build.project_id, build.id);
}

std::unique_ptr<Stream> LhciDatabase::open(const Report& report) {
  sqlite3_blob* blob = nullptr;
  const int result = sqlite3_blob_open(handle_.get(), "main", "runs", "lhr", report.row, 0, &blob);
  if (result != SQLITE_OK && result != SQLITE_ERROR) fail();  // SQLITE_ERROR means NULL.
  return std::make_unique<BlobStream>(blob);
}

bool is_sqlite_file(const std::string& path) {
  std::error_code absent;
  std::string head(15, ' ');
  if (std::filesystem::is_regular_file(path, absent)) std::ifstream(path).read(head.data(), std::ssize(head));
  return head == "SQLite format 3";
}

}  // namespace tidemark::storage
