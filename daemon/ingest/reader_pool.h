#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "ingest/file_reader.h"

namespace tidemark {

struct ReadJob {
  std::string path;
  Limits limits;
  ParsedFile parsed_file;  // Owned by the worker thread until `is_done`.
  std::atomic<bool> is_done = false;
  BlockedSince blocked;
  bool is_awaited = false;  // Guarded by the pool's mutex.
  bool is_abandoned = false;
};

enum class Priority { backlog, urgent };

// Threads that read and parse files. They start on demand, and exit with their buffers after two idle seconds.
class ReaderPool {
 public:
  ReaderPool();
  ReaderPool(const ReaderPool&) = delete;
  ReaderPool& operator=(const ReaderPool&) = delete;
  ~ReaderPool();

  void submit(const std::vector<std::shared_ptr<ReadJob>>& jobs, Priority priority);
  void wait_for(ReadJob& job, Duration timeout);

  // Abandons the thread whose read hangs, and starts a replacement.
  void abandon_job(ReadJob& job);
  // Returns true if an abandoned read of `path` still hangs. Retrying would only block another thread.
  bool is_hung(const std::string& path);

 private:
  // A hung thread may outlive the pool.
  struct Shared {
    std::mutex mutex;
    std::condition_variable work_available, job_done;
    std::deque<std::shared_ptr<ReadJob>> urgent, backlog;
    std::list<std::string> hung_paths;
    std::size_t thread_count = 0;  // Excludes hung threads.
    bool is_closing = false;
  };

  static void run_worker(const std::shared_ptr<Shared>& shared);
  void start_threads();

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::size_t max_threads_;
};

}  // namespace tidemark
