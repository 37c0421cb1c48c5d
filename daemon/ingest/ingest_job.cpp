#include "ingest/ingest_job.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

// The limits on how far reading runs ahead of storing. They bound memory for any backlog.
constexpr std::size_t k_max_queued_steps = 2048;
constexpr std::int64_t k_max_queued_bytes = 1'000'000'000;
constexpr std::size_t k_batch_size = 32;
constexpr Duration k_read_timeout = 10s;

ArtifactError create_timeout_error() {
  return ArtifactError::create_incomplete("the read timed out after 10 s; check that the file system is mounted");
}

}  // namespace

IngestJob::IngestJob(Materializer& materializer, ReaderPool& pool, const Root& root, ScanMode scan_mode)
    : materializer_(materializer), pool_(pool), root_(root), walker_(materializer, root, scan_mode) {}

std::int64_t IngestJob::count_files() const {
  std::int64_t files = 0;
  for (const auto& [status, count] : file_counts_) files += count;
  return files;
}

std::set<std::string> IngestJob::list_unfinished_directories() const {
  std::set<std::string> directories;
  for (const Pending& pending : queue_) {
    if (pending.step.kind != ScanStep::Kind::save_directory_hash) directories.insert(pending.step.directory);
  }
  walker_.add_unfinished_directories(directories);
  return directories;
}

void IngestJob::prefetch_steps() {
  // One transaction for all of the walker's queries saves two system calls on each.
  if (!walker_.is_finished()) materializer_.get_db().read([&] { queue_steps(); });
}

void IngestJob::queue_steps() {
  std::vector<std::shared_ptr<ReadJob>> jobs;
  const auto deadline = SteadyClock::now() + 2ms;
  while (!walker_.is_finished() && queue_.size() < k_max_queued_steps && queued_bytes_ < k_max_queued_bytes) {
    auto step = walker_.next();
    if (!step && SteadyClock::now() > deadline) break;
    if (!step) continue;
    Pending& pending = queue_.emplace_back(Pending{std::move(*step)});
    if (pending.step.kind != ScanStep::Kind::read_file) continue;
    queued_bytes_ += pending.step.byte_count;
    std::string path = walker_.get_disk_path(pending.step.directory, pending.step.name);
    if (pool_.is_hung(path)) {
      pending.step = {.kind = ScanStep::Kind::record_error,
                      .directory = pending.step.directory,
                      .name = pending.step.name,
                      .byte_count = pending.step.byte_count,
                      .error = create_timeout_error()};
      continue;
    }
    pending.job = jobs.emplace_back(std::make_shared<ReadJob>());
    pending.job->path = std::move(path);
    pending.job->limits = materializer_.get_settings().limits;
    pending.job->parsed_file = {pending.step.directory, pending.step.name};
    if (jobs.size() == k_batch_size) pool_.submit(std::exchange(jobs, {}), priority);
  }
  pool_.submit(jobs, priority);
}

bool IngestJob::wait_for_front() {
  if (queue_.empty()) return false;
  Pending& front = queue_.front();
  if (front.is_ready()) return true;
  // Waking for every file would cost more than storing it.
  for (std::size_t i = std::min(queue_.size(), k_batch_size); i-- > 0;) {
    if (queue_[i].is_ready()) continue;
    pool_.wait_for(*queue_[i].job, 5ms);
    break;
  }
  const auto blocked = front.job->blocked.load(std::memory_order_relaxed);
  if (blocked != SteadyClock::time_point() && SteadyClock::now() - blocked > k_read_timeout) {
    pool_.abandon_job(*front.job);
    front = {{.kind = ScanStep::Kind::record_error,
              .directory = front.step.directory,
              .name = front.step.name,
              .byte_count = front.step.byte_count,
              .error = create_timeout_error()}};
  }
  return front.is_ready();
}

void IngestJob::store_front(Recorder& recorder) {
  const Pending pending = std::move(queue_.front());
  queue_.pop_front();
  const ScanStep& step = pending.step;
  queued_bytes_ -= step.byte_count;
  if (step.kind == ScanStep::Kind::save_directory_hash)
    return recorder.save_directory_hash(step.directory, step.stat_hash);
  if (step.kind == ScanStep::Kind::remove_directory) return recorder.remove_directory(step.directory);

  ParsedFile parsed_file{step.directory, step.name, step.stat_hash};
  if (pending.job) parsed_file = std::move(pending.job->parsed_file);
  if (step.error) parsed_file.contents = create_error_contents(step.name, *step.error);
  if (parsed_file.contents.empty()) return recorder.remove_file(step.directory, step.name);
  if (step.name.empty()) recorder.save_directory_hash(step.directory, 0);
  if (!recorder.add_file(parsed_file, [&] {
        return compute_stat_hash(walker_.get_disk_path(step.directory, step.name), step.name);
      })) {
    return;
  }
  ++file_counts_[parsed_file.contents.front().status];
  for (const ArtifactContent& content : parsed_file.contents) pending_run_count_ += content.runs.size();
  if (on_file_stored) on_file_stored(parsed_file);
}

// A sorted backlog is evaluated as it is read. In an unsorted one, each round evaluates old builds again, so the next
// round waits for as many new runs as that cost. The total is then a small multiple of one evaluation.
void IngestJob::materialize_if_worthwhile() {
  if (!is_finished() && pending_run_count_ < last_repeated_work_) return;
  const std::size_t work = materializer_.materialize();
  last_repeated_work_ = work - std::min(work, 2 * pending_run_count_);
  materialized_run_count_ += std::exchange(pending_run_count_, 0);
}

void IngestJob::advance(Duration slice, const std::function<bool()>& should_yield) {
  const auto deadline = SteadyClock::now() + slice;
  const auto continues = [&] { return !is_finished() && SteadyClock::now() < deadline && !should_yield(); };
  // The write lock is taken only once there is something to write.
  for (prefetch_steps(); !wait_for_front(); prefetch_steps()) {
    if (is_finished()) materializer_.catch_up();
    if (!continues()) return;
  }
  materializer_.write([&] {
    for (bool is_last = false; !is_last;) {
      Recorder recorder(materializer_, root_);
      // Short early rounds leave little to evaluate when reading ends; long later ones cost less in total.
      const std::size_t round_end =
          pending_run_count_ + std::clamp<std::size_t>(materialized_run_count_ / 2, 256, 8192);
      while (!is_last && pending_run_count_ < round_end) {
        for (std::size_t i = 0; i < k_batch_size && !queue_.empty() && queue_.front().is_ready(); ++i) {
          store_front(recorder);
        }
        prefetch_steps();
        is_last = !continues();
        if (!is_last) wait_for_front();
      }
      recorder.finish();
      materialize_if_worthwhile();
    }
  });
}

void IngestJob::finish(const std::function<void()>& between_slices) {
  do {
    advance(500ms, [] { return false; });
    if (between_slices) between_slices();
  } while (!is_finished());
}

}  // namespace tidemark
