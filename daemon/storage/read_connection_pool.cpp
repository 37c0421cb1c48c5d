#include "storage/read_connection_pool.h"

#include <atomic>
#include <cstdint>
#include <future>

#include "storage/format.h"
#include "storage/queries.h"

namespace tidemark::storage {

ReadConnectionPool::ReadConnectionPool(Database& db, unsigned threads) : db_(db) {
  while (connections_.size() + 1 < threads) connections_.emplace_back(db.get_path(), Access::read);
  // Then `db` is an upgraded copy of the file.
  if (!connections_.empty() && inspect_format(connections_.front()) != Format::current) connections_.clear();
}

void ReadConnectionPool::read(const std::function<void()>& work) {
  std::vector<std::int64_t> versions;
  for (Database& connection : connections_) versions.push_back(get_data_version(connection));
  ready_.clear();
  // A connection sees the same state if nothing was committed between the start of our transaction and the start of its
  // own.
  const std::function<void(std::size_t)> enter = [&](std::size_t i) {
    if (i == connections_.size()) return work();
    connections_[i].read([&] {
      if (get_data_version(connections_[i]) == versions[i]) ready_.push_back(&connections_[i]);
      enter(i + 1);
    });
  };
  db_.read([&] {
    get_data_version(db_);  // A transaction begins with its first read.
    enter(0);
  });
}

void ReadConnectionPool::run(std::span<const Task> tasks, const std::function<void(std::size_t)>& progress) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&](Database* db) {
    try {
      for (std::size_t i = next++; i < tasks.size(); i = next++) {
        if (db == &db_) progress(i);
        tasks[i](*db);
      }
    } catch (...) {
      next = tasks.size();
      throw;
    }
  };
  std::vector<std::future<void>> others;
  others.reserve(ready_.size());
  for (Database* connection : ready_) others.push_back(std::async(std::launch::async, work, connection));
  work(&db_);
  for (auto& other : others) other.get();
}

}  // namespace tidemark::storage
