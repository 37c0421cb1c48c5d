#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "ingest/directory_walker.h"
#include "ingest/reader_pool.h"

namespace tidemark {

// Ingests a directory tree or some of its files. The walker finds them, the pool parses them in parallel, and they are
// stored in the order in which they were found.
class IngestJob {
 public:
  IngestJob(Materializer& materializer, ReaderPool& pool, const Root& root, ScanMode scan_mode);

  DirectoryWalker& get_walker() { return walker_; }
  Priority priority = Priority::backlog;
  std::function<void(const ParsedFile&)> on_file_stored;

  [[nodiscard]] bool is_finished() const { return walker_.is_finished() && queue_.empty(); }
  [[nodiscard]] const std::map<ArtifactStatus, std::int64_t>& get_file_counts() const { return file_counts_; }

  [[nodiscard]] std::int64_t count_files() const;
  [[nodiscard]] bool is_reading() const { return queued_bytes_ > 0; }
  [[nodiscard]] std::set<std::string> list_unfinished_directories() const;

  // Works in one transaction for about `slice`, or until `should_yield` returns true. After an exception the job cannot
  // continue.
  void advance(Duration slice, const std::function<bool()>& should_yield);

  // Runs to the end. `between_slices` can show progress.
  void finish(const std::function<void()>& between_slices = {});

 private:
  struct Pending {
    ScanStep step;
    std::shared_ptr<ReadJob> job;  // Null unless a file is being read.

    [[nodiscard]] bool is_ready() const { return !job || job->is_done; }
  };

  void prefetch_steps();
  void queue_steps();
  bool wait_for_front();
  void store_front(Recorder& recorder);
  void materialize_if_worthwhile();

  Materializer& materializer_;
  ReaderPool& pool_;
  const Root& root_;
  DirectoryWalker walker_;
  std::deque<Pending> queue_;
  std::int64_t queued_bytes_ = 0;
  std::map<ArtifactStatus, std::int64_t> file_counts_;
  std::size_t materialized_run_count_ = 0;
  std::size_t pending_run_count_ = 0;
  std::size_t last_repeated_work_ = 0;
};

}  // namespace tidemark
