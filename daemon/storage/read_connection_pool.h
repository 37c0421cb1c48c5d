#pragma once

#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "storage/database.h"

namespace tidemark::storage {

// Runs tasks on several threads, each with its own connection to the same state of the database.
class ReadConnectionPool {
 public:
  using Task = std::function<void(Database&)>;

  ReadConnectionPool(Database& db, unsigned threads);

  // Like Database::read(), for all connections.
  void read(const std::function<void()>& work);

  // Call it inside read(). `progress` is called on this thread with the number of tasks that have started.
  void run(std::span<const Task> tasks, const std::function<void(std::size_t)>& progress);

 private:
  Database& db_;
  std::deque<Database> connections_;
  std::vector<Database*> ready_;  // The connections that see the same state as `db_`.
};

}  // namespace tidemark::storage
