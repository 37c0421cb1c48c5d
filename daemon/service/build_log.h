#pragma once

#include <map>

#include "ingest/recorder.h"
#include "model/check.h"

namespace tidemark {

// Logs one line for each build once its files stop arriving, and another if its verdict then changes.
class BuildLog {
 public:
  explicit BuildLog(storage::Database& db);

  // Returns true if a build has not yet been idle for `idle_time`.
  bool write_due_lines(Duration idle_time);

 private:
  storage::Database& db_;
  RunNumber logged_up_to_;
  std::map<BuildId, Status> logged_;  // The latest few.
};

// Logs the file or its members if they are rejected or incomplete.
void log_bad_files(const ParsedFile& parsed_file);

}  // namespace tidemark
