#include "service/scanner.h"

#include <malloc.h>

#include <algorithm>
#include <ranges>

#include "alerts/alerts.h"
#include "ingest/file_reader.h"
#include "model/commit.h"
#include "storage/builds.h"
#include "util/log.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

// A file that is created or written but not closed is checked after this delay. A hard link has no close event.
constexpr Duration k_unfinished_delay = 250ms;
constexpr Duration k_urgent_slice = 50ms;
constexpr Duration k_backlog_slice = 250ms;
constexpr Duration k_retry_delay = 1s;
constexpr Duration k_log_idle_time = 1s;

// While events work, each kind of scan is limited to a quarter of a percent of a core.
constexpr int k_delay_per_scan_time = 400;
constexpr Duration k_max_scan_delay = 15min;

}  // namespace

Task& Scanner::add_task(ScanMode scan_mode) {
  Task& task = backlog_.emplace_back(materializer_, pool_, root_, scan_mode);
  task.job.get_walker().on_before_listing = [this, &task](const std::string& directory, Time changed) {
    if (!materializer_.get_settings().use_events) return;
    watches_.add(task.job.get_walker().get_disk_path(directory, ""), directory, changed,
                 task.labels.is_build_directory(directory));
  };
  return task;
}

Scanner::Scanner(Materializer& materializer, SettingsSource settings, const std::string& drop_directory, int inotify,
                 MessageQueue& queue)
    : materializer_(materializer),
      settings_(std::move(settings)),
      message_queue_(queue),
      root_{.path = drop_directory},
      watches_(inotify),
      build_log_(materializer.get_db()) {}

void Scanner::run() {
  for (MessageBatch batch; !batch.is_stopping; batch = message_queue_.take(compute_wait_timeout())) {
    try {
      if (!has_started_) start();
      handle(batch);
      start_due_scan();
      publish_state();
      advance_backlog();
      has_scanned_ |= backlog_.empty();
      if (has_scanned_) update_alert_cursor(materializer_);
      if (backlog_.empty()) has_lines_to_log_ = build_log_.write_due_lines(k_log_idle_time);
    } catch (const storage::CorruptDatabase&) {
      throw;
    } catch (const std::exception& error) {
      recover(error, batch);
    }
    publish_state();
  }
  build_log_.write_due_lines({});
}

void Scanner::start() {
  materializer_.change_settings(settings_);
  root_ = open_watched_directory(materializer_, root_.path);
  if (!root_.overrides.project.empty())
    log("its runs are of the project {}, as when it was ingested", root_.overrides.project);
  has_started_ = true;
}

Duration Scanner::compute_wait_timeout() const {
  if (!backlog_.empty() || !priority_scheduler_.is_empty()) return {};
  auto due = std::min(quick_scan_due_, full_scan_due_);
  if (!unfinished_files_.empty()) due = std::min(due, unfinished_due_);
  return std::clamp(std::chrono::ceil<Duration>(due - SteadyClock::now()), 0ms,
                    has_lines_to_log_ ? 250ms : k_retry_delay);
}

bool Scanner::trusts_events() const {
  return materializer_.get_settings().use_events && watches_.get_error().empty() && drop_identity_ &&
         last_error_.empty();
}

void Scanner::reload() {
  try {
    materializer_.change_settings(settings_);
    if (has_scanned_) update_alert_cursor(materializer_);
    message_queue_.set_last_error(BackgroundTaskId::settings, "");
    log("reloaded the settings");
  } catch (const Error& error) {
    log("kept the old settings: {}", error.what());
    message_queue_.set_last_error(
        BackgroundTaskId::settings,
        fmt::format("the settings were refused, and the next start will fail: {}", error.what()));
  }
  full_scan_due_ = {};
}

void Scanner::handle(MessageBatch& batch) {
  if (batch.reload_done) {
    reload();
    std::exchange(batch.reload_done, {})();
  }
  materializer_.refresh();
  check_drop_directory();
  handle_events(batch);
  if (!batch.sync_requests.empty()) take_sync_requests(std::exchange(batch.sync_requests, {}));
}

void Scanner::take_sync_requests(std::vector<MessageBatch::SyncRequest> sync_requests) {
  const bool needs_scan = std::ranges::contains(sync_requests, RequestType::scan, &MessageBatch::SyncRequest::request);
  const bool scans_fully = needs_scan || !trusts_events() || full_scan_due_ == SteadyClock::time_point();
  if (scans_fully || watches_.may_miss_uploads()) start_scan(scans_fully ? ScanMode::full : ScanMode::quick);
  Task& task = add_task(ScanMode::full);
  task.sync_requests = std::move(sync_requests);
  if (!scans_fully) add_changed_directories(task.job.get_walker());
  for (MessageBatch::SyncRequest& sync_request : task.sync_requests) {
    if (!scans_fully && watches_.has_unwatched_builds()) add_scope_directories(sync_request.sync_scope, task);
    // A request for a commit's directory is prioritized like one for its SHA.
    if (!sync_request.sync_scope.ends_with('/') ||
        !std::ranges::all_of(split(sync_request.sync_scope, "/"), is_candidate_directory))
      continue;
    const Label& label = task.labels.get_label(std::string(get_parent_path(sync_request.sync_scope)));
    if (has_commit(label)) sync_request.sync_scope = *label.sha;
  }
}

void Scanner::add_changed_directories(DirectoryWalker& walker) {
  storage::Database& db = materializer_.get_db();
  std::vector<std::string> gone;
  db.read([&] {
    for (const std::string& directory : watches_.get_unwatched_directories()) {
      const std::int64_t stat_hash = compute_stat_hash(walker.get_disk_path(directory, ""), "");
      if (stat_hash == 0) gone.push_back(directory);
      if (stat_hash != storage::find_directory(db, root_.id, directory).stat_hash) walker.add_directory(directory);
    }
  });
  for (const std::string& directory : gone) watches_.remove_unwatched_directory(directory);
}

// Adds only known directories: requests are unauthenticated, and a new directory raises an event in its parent.
void Scanner::add_scope_directories(const std::string& sync_scope, Task& task) {
  storage::Database& db = materializer_.get_db();
  std::set<std::string> directories;
  if (sync_scope.ends_with('/')) directories.insert(sync_scope.substr(0, sync_scope.size() - 1));
  for (const Build& build :
       is_sha(sync_scope) ? storage::load_builds_of_commit(db, sync_scope) : std::vector<Build>()) {
    for (const storage::UploadId id : storage::list_uploads_of_build(db, build.id))
      directories.insert(storage::load_upload(db, id).directory);
  }
  for (std::string directory : directories) {
    // Another attempt may be in a sibling directory.
    while (task.labels.is_build_directory(std::string(get_parent_path(directory))))
      directory = std::string(get_parent_path(directory));
    if (task.labels.is_build_directory(directory) &&
        storage::find_directory(db, root_.id, directory).id != storage::DirectoryId::none)
      task.job.get_walker().add_directory(directory);
  }
}

// New files go ahead of the backlog. If they take longer than one slice, they join it.
void Scanner::handle_events(const MessageBatch& batch) {
  std::vector<FileEvent> file_events;
  for (const RawEvent& event : batch.events) {
    auto file_event = watches_.interpret(event);
    if (!file_event || !materializer_.get_settings().use_events) continue;
    if (file_event->kind == FileEvent::Kind::everything) {
      full_scan_due_ = {};
    } else if (file_event->kind == FileEvent::Kind::unfinished_file) {
      if (unfinished_files_.empty()) unfinished_due_ = SteadyClock::now() + k_unfinished_delay;
      unfinished_files_.insert(file_event->path);
    } else {
      unfinished_files_.erase(file_event->path);
      file_events.push_back(std::move(*file_event));
    }
  }
  if (!batch.sync_requests.empty() || SteadyClock::now() >= unfinished_due_) {
    for (const std::string& path : std::exchange(unfinished_files_, {}))
      file_events.push_back({FileEvent::Kind::file, path});
  }
  if (file_events.empty() || !drop_identity_) return;

  IngestJob& job = add_task(ScanMode::full).job;
  std::set<std::string_view> seen;
  for (const FileEvent& file_event : file_events) {
    if (file_event.kind == FileEvent::Kind::directory) {
      job.get_walker().add_directory(file_event.path);
    } else if (seen.insert(file_event.path).second) {
      job.get_walker().add_file(file_event.path);
    }
  }
  prioritize_newest_task();
}

void Scanner::prioritize_newest_task() {
  for (bool has_more = true; has_more;) {
    IngestJob& job = backlog_.back().job;
    job.priority = Priority::urgent;
    job.advance(k_urgent_slice, [] { return false; });
    job.priority = Priority::backlog;
    // A build must not wait for a tree of old reports that was moved in just before it.
    has_more =
        !job.is_finished() && job.get_walker().transfer_queued_targets(add_task(ScanMode::full).job.get_walker());
    if (!has_more) backlog_.pop_back();  // The finished task, or the unused new one.
  }
}

void Scanner::check_drop_directory() {
  struct stat status{};
  const bool exists = stat(unescape_bytes(root_.path).c_str(), &status) == 0 && S_ISDIR(status.st_mode);
  const auto identity = exists ? std::optional(std::pair(status.st_dev, status.st_ino)) : std::nullopt;
  if (std::exchange(has_checked_directory_, true) && identity == drop_identity_) return;
  log("{} {}", exists ? "watching" : "waiting for the missing drop directory", root_.path);
  drop_identity_ = identity;
  full_scan_due_ = {};
}

void Scanner::start_scan(ScanMode scan_mode) {
  const auto is_equivalent = [&](const Task& task) { return task.scan >= scan_mode && !task.has_begun; };
  if (std::ranges::none_of(backlog_, is_equivalent)) {
    Task& task = add_task(scan_mode);
    task.scan = scan_mode;
    add_whole_directory(materializer_.get_db(), root_, task.job);
  }
  quick_scan_due_ = SteadyClock::time_point::max();
  if (scan_mode == ScanMode::full) {
    full_scan_due_ = SteadyClock::time_point::max();
    watches_.begin_retry();
  }
}

void Scanner::start_due_scan() {
  if (!backlog_.empty()) return;
  if (SteadyClock::now() >= full_scan_due_) {
    start_scan(ScanMode::full);
  } else if (SteadyClock::now() >= quick_scan_due_) {
    start_scan(ScanMode::quick);
  }
}

void Scanner::advance_backlog() {
  const auto has_messages = [&] { return message_queue_.has_messages(); };
  priority_scheduler_.take_sync_requests();
  if (!priority_scheduler_.is_empty()) return priority_scheduler_.advance(k_backlog_slice, has_messages);
  if (backlog_.empty()) return;
  Task& task = backlog_.front();
  task.has_begun = true;
  const auto started = SteadyClock::now();
  task.job.advance(k_backlog_slice, has_messages);
  task.busy += SteadyClock::now() - started;
  if (!task.job.is_finished()) return;
  finish(task);
  backlog_.pop_front();
}

void Scanner::finish(const Task& task) {
  materializer_.catch_up();
  for (const auto& sync_request : task.sync_requests) sync_request.respond(std::string(k_success_response));
  if (!task.scan) return;
  const Duration interval = materializer_.get_settings().scan_interval;
  const Duration delay =
      std::max(interval, std::min(std::chrono::ceil<Duration>(k_delay_per_scan_time * task.busy), k_max_scan_delay));
  const bool is_full = task.scan == ScanMode::full;
  // Unless another full scan has been requested meanwhile.
  if (is_full && full_scan_due_ != SteadyClock::time_point()) full_scan_due_ = SteadyClock::now() + delay;
  if (is_full) watches_.end_retry();
  if (is_full && !std::exchange(last_error_, {}).empty()) log("caught up again");
  quick_scan_due_ = SteadyClock::now() + (trusts_events() && !is_full ? delay : interval);
  if (task.busy > k_backlog_slice) {
    materializer_.get_db().release_memory();
    malloc_trim(0);
  }
}

// Handles an error such as a full disk. The current files were not recorded, so the next scan finds them again.
void Scanner::recover(const std::exception& error, MessageBatch& batch) {
  if (last_error_ != error.what()) log("{}; trying again every {}", error.what(), format_duration(k_retry_delay));
  last_error_ = error.what();
  for (Task& task : backlog_) batch.sync_requests.append_range(task.sync_requests | std::views::as_rvalue);
  batch.sync_requests.append_range(priority_scheduler_.clear() | std::views::as_rvalue);
  for (const auto& sync_request : batch.sync_requests) sync_request.respond(last_error_);
  if (batch.reload_done) batch.reload_done();
  backlog_.clear();
  unfinished_files_.clear();
  full_scan_due_ = quick_scan_due_ = SteadyClock::now() + k_retry_delay;
}

void Scanner::publish_state() {
  std::int64_t files = priority_scheduler_.count_files();
  for (const Task& task : backlog_) files += task.job.count_files();
  std::string state = "keeping up";
  if (!backlog_.empty() && (files > 0 || !has_scanned_)) {
    state = fmt::format("working through a backlog, {} so far", format_count(files, "file"));
  }
  if (!drop_identity_) state = "waiting for the drop folder, which is missing";
  if (!last_error_.empty()) state = "stuck: " + last_error_;
  if (!watches_.get_error().empty()) state += "; " + watches_.get_error();
  message_queue_.set_state(state, has_scanned_ && files == 0 && last_error_.empty());
}

}  // namespace tidemark
