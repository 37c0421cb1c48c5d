#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <set>
#include <string>
#include <vector>

#include "service/task.h"

namespace tidemark {

// Serves sync requests for a commit ahead of the backlog. It reads only the queued files that can affect the verdict:
// first the commit's own, which identify its projects, and then the base builds of those projects.
class PriorityScheduler {
 public:
  PriorityScheduler(Materializer& materializer, ReaderPool& pool, const Root& root, std::list<Task>& backlog)
      : materializer_(materializer), pool_(pool), root_(root), backlog_(backlog) {}

  [[nodiscard]] bool is_empty() const { return tasks_.empty(); }
  [[nodiscard]] std::int64_t count_files() const;

  // Takes over the commit requests that are waiting behind the backlog.
  void take_sync_requests();
  void advance(Duration slice, const std::function<bool()>& should_yield);

  // Cancels all tasks, and returns their requests.
  std::vector<MessageBatch::SyncRequest> clear();

 private:
  struct PriorityTask : Task {
    using Task::Task;

    std::set<std::string> projects;  // Empty while it reads the commits' own files.
    std::int64_t covered = 0;        // The number of the last backlog task whose directories it has taken.
  };

  PriorityTask& add_task();
  void cover_backlog(PriorityTask& priority_task);
  void wait_for_base(MessageBatch::SyncRequest sync_request);

  Materializer& materializer_;
  ReaderPool& pool_;
  const Root& root_;
  std::list<Task>& backlog_;
  std::list<PriorityTask> tasks_;
};

}  // namespace tidemark
