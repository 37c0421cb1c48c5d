#include "ingest/reader_pool.h"

#include <algorithm>

namespace tidemark {

using namespace std::chrono_literals;

// With more than eight readers, the single database writer is the bottleneck.
ReaderPool::ReaderPool() : max_threads_(std::clamp(std::thread::hardware_concurrency(), 2U, 8U)) {}

ReaderPool::~ReaderPool() {
  std::unique_lock lock(shared_->mutex);
  shared_->is_closing = true;
  shared_->work_available.notify_all();
  shared_->job_done.wait_for(lock, 1s, [&] { return shared_->thread_count == 0; });
}

void ReaderPool::run_worker(const std::shared_ptr<Shared>& shared) {
  std::unique_lock lock(shared->mutex);
  const auto has_work = [&] { return shared->is_closing || !shared->urgent.empty() || !shared->backlog.empty(); };
  while (shared->work_available.wait_for(lock, 2s, has_work) && !shared->is_closing) {
    auto& queue = shared->urgent.empty() ? shared->backlog : shared->urgent;
    const auto job = std::move(queue.front());
    queue.pop_front();
    lock.unlock();
    read_and_parse_file(job->path, job->limits, job->blocked, job->parsed_file);
    lock.lock();
    job->is_done = true;
    if (job->is_awaited) shared->job_done.notify_all();
    if (job->is_abandoned) {
      shared->hung_paths.remove(job->path);
      return;
    }
  }
  --shared->thread_count;
  shared->job_done.notify_all();
}

void ReaderPool::start_threads() {
  const std::size_t target_count =
      std::min(max_threads_, shared_->thread_count + shared_->urgent.size() + shared_->backlog.size());
  for (; shared_->thread_count < target_count; ++shared_->thread_count) std::thread(run_worker, shared_).detach();
  shared_->work_available.notify_all();
}

void ReaderPool::submit(const std::vector<std::shared_ptr<ReadJob>>& jobs, Priority priority) {
  if (jobs.empty()) return;
  const std::scoped_lock lock(shared_->mutex);
  std::ranges::copy(jobs, std::back_inserter(priority == Priority::urgent ? shared_->urgent : shared_->backlog));
  start_threads();
}

void ReaderPool::wait_for(ReadJob& job, Duration timeout) {
  std::unique_lock lock(shared_->mutex);
  job.is_awaited = true;
  shared_->job_done.wait_for(lock, timeout, [&] { return job.is_done.load(); });
}

void ReaderPool::abandon_job(ReadJob& job) {
  const std::scoped_lock lock(shared_->mutex);
  if (job.is_done) return;
  job.is_abandoned = true;
  shared_->hung_paths.push_back(job.path);
  --shared_->thread_count;
  start_threads();
}

bool ReaderPool::is_hung(const std::string& path) {
  const std::scoped_lock lock(shared_->mutex);
  return std::ranges::contains(shared_->hung_paths, path);
}

}  // namespace tidemark
