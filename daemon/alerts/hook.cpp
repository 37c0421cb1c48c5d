#include "alerts/hook.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "storage/meta.h"
#include "storage/outbox.h"
#include "util/files.h"
#include "util/log.h"
#include "util/process.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

constexpr Duration k_max_backoff = 1h;

// After this many failures the service may be rejecting only this event, so later events no longer wait for it.
constexpr int k_max_blocking_attempts = 5;

}  // namespace

std::optional<std::string> run_hook(const Settings& settings, const std::string& event, const std::stop_token& stop) {
  const std::string& program = settings.hook_command.front();
  // A file rather than a pipe, so that a hook that does not read cannot block the daemon.
  const FileDescriptor input(memfd_create("event", MFD_CLOEXEC));
  if (pwrite(input.get(), event.data(), event.size(), 0) != std::ssize(event)) {
    return "cannot pass the event on: " + describe_errno();
  }
  pid_t child = 0;
  if (const int error = spawn(settings.hook_command, {input.get(), STDERR_FILENO, STDERR_FILENO}, child)) {
    return fmt::format("cannot run {}: {}", program, describe_errno(error));
  }

  const auto deadline = SteadyClock::now() + settings.hook_timeout;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (SteadyClock::now() > deadline || stop.stop_requested()) {
      kill(-child, SIGKILL);
      waitpid(child, &status, 0);
      return fmt::format("{} did not finish within {} (hook.timeout)", program, format_duration(settings.hook_timeout));
    }
    std::this_thread::sleep_for(5ms);
  }
  if (WIFSIGNALED(status)) return fmt::format("{} was ended by signal {}", program, WTERMSIG(status));
  if (WEXITSTATUS(status) != 0) return fmt::format("{} exited with {}", program, WEXITSTATUS(status));
  return std::nullopt;
}

bool HookSender::send(Materializer& materializer, storage::PendingEvent& event, const std::stop_token& stop) {
  storage::Database& db = materializer.get_db();
  const Settings& settings = materializer.get_settings();
  // Saving first means that an unwritable database cannot cause repeated deliveries.
  const Duration backoff =
      std::min(settings.hook_retry_delay * (1 << std::min(event.attempt_count++, 16)), k_max_backoff);
  event.due = now() + backoff;
  db.write([&] { storage::save_event(db, event); });

  const auto failure = run_hook(settings, event.json, stop);
  if (failure && stop.stop_requested()) return false;
  const bool is_abandoned = failure && event.attempt_count >= settings.max_hook_attempts;
  if (failure)
    log("the hook failed: {}; {}", *failure,
        is_abandoned ? "giving this event up" : "trying again in " + format_duration(backoff));
  event.due = now() + backoff;
  event.error = failure.value_or("");
  const auto save_outcome = [&] {
    (failure && !is_abandoned ? storage::save_event : storage::delete_event)(db, event);
    if (!is_abandoned) return;
    storage::k_dropped_event_count.set(db, storage::k_dropped_event_count.get(db) + 1);
    storage::k_last_dropped_event.set(db, fmt::format("{}: {}", format_time(now()), event.error));
  };
  db.write(save_outcome, storage::Durability::synced);
  return !failure || is_abandoned;
}

void HookSender::deliver(Materializer& materializer, const std::stop_token& stop) {
  constexpr int k_max_events = 100;
  for (storage::PendingEvent& event : storage::load_oldest_events(materializer.get_db(), k_max_events)) {
    if (stop.stop_requested()) return;
    const bool is_due = !std::exchange(has_tried_, true) || event.due <= now();
    const bool is_removed = is_due && send(materializer, event, stop);
    if (!is_removed && event.attempt_count < k_max_blocking_attempts) return;
  }
}

}  // namespace tidemark
