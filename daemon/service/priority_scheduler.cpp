#include "service/priority_scheduler.h"

#include <algorithm>
#include <ranges>
#include <string_view>
#include <utility>

#include "model/commit.h"
#include "storage/builds.h"

namespace tidemark {

std::int64_t PriorityScheduler::count_files() const {
  std::int64_t files = 0;
  for (const PriorityTask& priority_task : tasks_) files += priority_task.job.count_files();
  return files;
}

PriorityScheduler::PriorityTask& PriorityScheduler::add_task() {
  PriorityTask& priority_task = tasks_.emplace_front(materializer_, pool_, root_, ScanMode::full);
  priority_task.job.priority = Priority::urgent;
  return priority_task;
}

void PriorityScheduler::cover_backlog(PriorityTask& priority_task) {
  for (const Task& task : backlog_) {
    if (task.number <= priority_task.covered) continue;
    priority_task.covered = task.number;
    for (const std::string& directory : task.job.list_unfinished_directories()) {
      if (priority_task.job.get_walker().filter(directory, "")) priority_task.job.get_walker().add_directory(directory);
    }
  }
}

void PriorityScheduler::take_sync_requests() {
  if (std::ranges::none_of(backlog_, [](const Task& task) { return task.job.is_reading(); })) return;
  std::vector<MessageBatch::SyncRequest> taken;
  for (Task& task : backlog_) {
    std::erase_if(task.sync_requests, [&](const MessageBatch::SyncRequest& sync_request) {
      const bool is_taken = sync_request.request == RequestType::catch_up && is_sha(sync_request.sync_scope);
      if (is_taken) taken.push_back(sync_request);
      return is_taken;
    });
  }
  if (taken.empty()) return;
  PriorityTask& priority_task = add_task();
  priority_task.sync_requests = std::move(taken);
  priority_task.job.get_walker().filter = [&priority_task](const std::string& directory, std::string_view name) {
    const Label& label = priority_task.labels.get_label(directory);
    // Outside a commit's directory, a subdirectory or an archive may contain any commit.
    if (!has_commit(label)) return name.empty() || is_archive_name(name);
    return std::ranges::any_of(priority_task.sync_requests,
                               [&](auto& sync_request) { return is_same_commit(sync_request.sync_scope, *label.sha); });
  };
  cover_backlog(priority_task);
}

void PriorityScheduler::wait_for_base(MessageBatch::SyncRequest sync_request) {
  std::set<std::string> projects;
  for (const Build& build : storage::load_builds_of_commit(materializer_.get_db(), sync_request.sync_scope))
    projects.insert(build.project);
  if (projects.empty()) return sync_request.respond(std::string(k_success_response));
  const auto shared = std::ranges::find(tasks_, projects, &PriorityTask::projects);
  PriorityTask& priority_task = shared == tasks_.end() ? add_task() : *shared;
  priority_task.projects = projects;
  priority_task.job.get_walker().filter = [&priority_task](const std::string& directory, std::string_view name) {
    if (name.empty()) return true;
    const Label& label = priority_task.labels.get_label(directory);
    // It would also end the builds of other projects below it, which this task does not read.
    if (name == k_done_name && !has_commit(label)) return false;
    return label.history != History::branch && priority_task.projects.contains(label.project);
  };
  priority_task.sync_requests.push_back(std::move(sync_request));
  cover_backlog(priority_task);
}

void PriorityScheduler::advance(Duration slice, const std::function<bool()>& should_yield) {
  PriorityTask& priority_task = tasks_.front();
  priority_task.job.advance(slice, should_yield);
  if (!priority_task.job.is_finished()) return tasks_.splice(tasks_.end(), tasks_, tasks_.begin());
  materializer_.catch_up();
  if (priority_task.job.count_files() > 0) {
    for (Task& task : backlog_) task.job.get_walker().recheck_queued_files();
  }
  const bool has_read_base = !priority_task.projects.empty();
  auto sync_requests = std::move(priority_task.sync_requests);
  tasks_.pop_front();
  for (MessageBatch::SyncRequest& sync_request : sync_requests) {
    has_read_base ? sync_request.respond(std::string(k_success_response)) : wait_for_base(std::move(sync_request));
  }
}

std::vector<MessageBatch::SyncRequest> PriorityScheduler::clear() {
  std::vector<MessageBatch::SyncRequest> sync_requests;
  for (PriorityTask& priority_task : tasks_)
    sync_requests.append_range(priority_task.sync_requests | std::views::as_rvalue);
  tasks_.clear();
  return sync_requests;
}

}  // namespace tidemark
