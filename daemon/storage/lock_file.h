#pragma once

#include <string>

#include "util/files.h"

namespace tidemark::storage {

// `<database>.lock`, which coordinates tidemark's processes. It is a separate file, because closing any descriptor of
// the database would release SQLite's locks.
class LockFile {
 public:
  explicit LockFile(const std::string& database);

  // One writer at a time, from BEGIN until after COMMIT. SQLite's own lock is not enough: before 3.51.3, a checkpoint
  // beside another connection's commit can corrupt the file.
  void lock();
  bool try_lock();
  void unlock();

  // Returns false if another daemon holds the claim. It lasts until the process exits.
  bool claim_for_daemon();

  static bool is_daemon_running(const std::string& database);

 private:
  std::string path_;
  FileDescriptor file_;
};

}  // namespace tidemark::storage
