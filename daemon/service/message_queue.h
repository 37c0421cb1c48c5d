#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "ipc/control_socket.h"
#include "service/directory_watches.h"
#include "util/time.h"

namespace tidemark {

// The messages from the event loop to the scanner.
struct MessageBatch {
  struct SyncRequest {
    RequestType request = RequestType::catch_up;
    std::string sync_scope;
    std::function<void(const std::string&)> respond;
  };

  std::vector<RawEvent> events;
  std::vector<SyncRequest> sync_requests;
  std::function<void()> reload_done;  // Set if the settings are to be reloaded.
  bool is_stopping = false;
};

// The activities that can fail without stopping ingest.
enum class BackgroundTaskId : std::uint8_t { settings, alerting, publishing, pruning };

// The only state that the event loop and the scanner share.
class MessageQueue {
 public:
  // With `can_wait`, the scanner is not interrupted.
  void post(const std::function<void(MessageBatch&)>& add, bool can_wait = false) {
    const std::scoped_lock lock(mutex_);
    add(batch_);
    if (can_wait) return;
    has_messages_ = true;
    message_available_.notify_one();
  }

  MessageBatch take(Duration timeout) {
    std::unique_lock lock(mutex_);
    message_available_.wait_for(lock, timeout, [&] { return has_messages_.load(); });
    has_messages_ = false;
    return std::exchange(batch_, {});
  }

  [[nodiscard]] bool has_messages() const { return has_messages_; }

  // Sets the scanner's state text, for `status` and systemd.
  void set_state(std::string state, bool is_keeping_up) {
    const std::scoped_lock lock(mutex_);
    state_ = std::move(state);
    is_keeping_up_ = is_keeping_up;
  }
  // "" clears the error.
  void set_last_error(BackgroundTaskId task_id, std::string last_error) {
    const std::scoped_lock lock(mutex_);
    last_errors_[task_id] = std::move(last_error);
  }

  std::string get_state() {
    const std::scoped_lock lock(mutex_);
    std::string error_text;
    for (const auto& [task_id, last_error] : last_errors_) {
      if (!last_error.empty()) error_text.append(error_text.empty() ? "in trouble: " : "; ").append(last_error);
    }
    if (error_text.empty()) return state_;
    return is_keeping_up_ ? error_text : state_ + "; " + error_text;
  }
  [[nodiscard]] bool is_keeping_up() const { return is_keeping_up_; }

 private:
  std::mutex mutex_;
  std::condition_variable message_available_;
  MessageBatch batch_;
  std::atomic<bool> has_messages_ = false;
  std::map<BackgroundTaskId, std::string> last_errors_;
  std::string state_ = "starting";
  std::atomic<bool> is_keeping_up_ = false;
};

}  // namespace tidemark
