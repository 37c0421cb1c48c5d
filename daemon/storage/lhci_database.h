#pragma once

// Read-only access to the SQLite database of a Lighthouse CI server. No token or author is read.

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "parsers/stream.h"
#include "storage/cursor.h"

namespace tidemark::storage {

class LhciDatabase {
 public:
  struct Build {
    std::string id, project_id, project, base_branch, sha, branch, ancestor, url, time;
    bool is_sealed = false;  // Its upload has ended.

    auto tie_columns(this auto& x) {
      return std::tie(x.id, x.project_id, x.project, x.base_branch, x.sha, x.branch, x.ancestor, x.url, x.time,
                      x.is_sealed);
    }
  };
  struct Report {
    std::int64_t row = 0;
    std::string id;

    auto tie_columns(this auto& x) { return std::tie(x.row, x.id); }
  };

  explicit LhciDatabase(const std::string& path);

  std::vector<Build> load_builds();  // Oldest first.
  std::vector<Report> load_reports(const Build& build);
  std::unique_ptr<Stream> open(const Report& report);

 private:
  template <class Row, class... Args>
  std::vector<Row> load_all(const char* sql, const Args&... args);
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

// Checks the file's header.
bool is_sqlite_file(const std::string& path);

}  // namespace tidemark::storage
