#pragma once

#include <list>
#include <set>

#include "ingest/drop_directory.h"
#include "service/build_log.h"
#include "service/message_queue.h"
#include "service/priority_scheduler.h"

namespace tidemark {

// The daemon's worker thread: it turns events, timers and sync requests into ingest jobs, and runs those. It may block
// on the disk, since the event loop handles signals and the watchdog.
class Scanner {
 public:
  Scanner(Materializer& materializer, SettingsSource settings, const std::string& drop_directory, int inotify,
          MessageQueue& queue);

  // Runs until it is stopped. Throws only if the database is corrupt.
  void run();

 private:
  void start();
  void handle(MessageBatch& batch);
  void handle_events(const MessageBatch& batch);
  void take_sync_requests(std::vector<MessageBatch::SyncRequest> sync_requests);
  void add_changed_directories(DirectoryWalker& walker);
  void add_scope_directories(const std::string& sync_scope, Task& task);
  Task& add_task(ScanMode scan_mode);
  void prioritize_newest_task();
  void reload();
  void start_scan(ScanMode scan_mode);
  void start_due_scan();
  void advance_backlog();
  void finish(const Task& task);
  void recover(const std::exception& error, MessageBatch& batch);
  void check_drop_directory();
  void publish_state();
  [[nodiscard]] bool trusts_events() const;
  [[nodiscard]] Duration compute_wait_timeout() const;

  Materializer& materializer_;
  SettingsSource settings_;
  MessageQueue& message_queue_;
  Root root_;
  ReaderPool pool_;
  DirectoryWatches watches_;
  BuildLog build_log_;
  std::list<Task> backlog_;  // A task's requests are answered when it and all earlier tasks have finished.
  PriorityScheduler priority_scheduler_{materializer_, pool_, root_, backlog_};
  std::set<std::string> unfinished_files_;
  SteadyClock::time_point unfinished_due_, quick_scan_due_, full_scan_due_;
  std::optional<std::pair<dev_t, ino_t>> drop_identity_;  // Empty while the directory is missing.
  bool has_started_ = false;
  bool has_checked_directory_ = false;
  bool has_scanned_ = false;
  bool has_lines_to_log_ = false;
  std::string last_error_;
};

}  // namespace tidemark
