#include "commands/ingest_synchronizer.h"

#include <chrono>
#include <filesystem>
#include <thread>

#include "util/log.h"

namespace tidemark {

using namespace std::chrono_literals;

void IngestSynchronizer::sync_directory(const Root& root, const std::string& directory) {
  IngestJob job(materializer_, pool_, root, ScanMode::full);
  job.get_walker().add_directory(directory);
  job.finish([&] { progress_(job.count_files()); });
}

std::optional<QueryError> IngestSynchronizer::wait_for_daemon(const Root& root, RequestType request,
                                                              std::string_view sync_scope) {
  while (materializer_.get_db().has_other_daemon()) {
    const auto response = send_daemon_request(materializer_.get_db().get_path(), request, sync_scope,
                                              [&] { return SteadyClock::now() < deadline_; });
    if (response == k_success_response) return std::nullopt;
    if (response) throw Error("the daemon cannot catch up: {}", *response);
    if (SteadyClock::now() >= deadline_) return errors::DaemonIsBehind();
    std::this_thread::sleep_for(20ms);  // It is starting or stopping.
  }
  is_daemon_absent_ = has_scanned_ = true;
  if (materializer_.has_pending_work() || has_unread_files(materializer_, root)) return errors::NoDaemon();
  log("no daemon is running, but nothing is waiting to be read");
  return std::nullopt;
}

std::optional<QueryError> IngestSynchronizer::sync_drop_directory(RequestType request, std::string_view sync_scope) {
  storage::Database& db = materializer_.get_db();
  const auto root = load_drop_directory(db);
  has_scanned_ = request == RequestType::scan || !root;
  if (!root) {
    if (!db.is_writable() && materializer_.has_pending_work()) return errors::NoDaemon();
    materializer_.catch_up();
    return std::nullopt;
  }

  std::error_code stat_error;
  if (!std::filesystem::exists(unescape_bytes(root->path), stat_error) && !stat_error &&
      !std::exchange(has_warned_, true)) {
    log("the drop directory {} is missing; evaluating what is stored", root->path);
  }
  if (!db.is_writable()) return wait_for_daemon(*root, request, sync_scope);
  // If the daemon is stopped or failing, it is safe to ingest beside it.
  bool is_alive = false;
  const auto should_keep_waiting = [&] {
    is_alive = send_daemon_request(db.get_path(), RequestType::state).has_value();
    return is_alive && SteadyClock::now() < deadline_;
  };
  const auto response = send_daemon_request(db.get_path(), request, sync_scope, should_keep_waiting);
  if (response == k_success_response) return std::nullopt;
  if (!response && is_alive && SteadyClock::now() >= deadline_) return errors::DaemonIsBehind();
  has_scanned_ = true;
  sync_directory(*root, "");
  return std::nullopt;
}

}  // namespace tidemark
