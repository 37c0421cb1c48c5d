#pragma once

#include <deque>
#include <optional>
#include <string>

#include "storage/database.h"

namespace tidemark {

// The builds of one history in order, read a few at a time.
class BuildQueue {
 public:
  // History::branch stands for all branches.
  BuildQueue(storage::Database& db, std::string project, History history, SortKey begin);

  // Returns std::nullopt after the last build.
  std::optional<Build> pop();

 private:
  storage::Database& db_;
  std::string project_;
  History history_;
  std::optional<SortKey> unread_position_;  // Where the rest begins, if there may be more.
  std::deque<Build> builds_;
};

}  // namespace tidemark
