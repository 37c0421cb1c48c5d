#include "service/background_tasks.h"

#include <malloc.h>

#include <algorithm>
#include <ctime>

#include "alerts/event.h"
#include "alerts/hook.h"
#include "commands/prune.h"
#include "site/gate_files.h"
#include "site/site.h"
#include "util/log.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

struct PollingPolicy {
  Duration min_delay;
  int delay_per_cpu_time = 0;  // An expensive task runs less often.
};

std::chrono::nanoseconds get_thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1s * time.tv_sec + 1ns * time.tv_nsec;
}

// Runs `task` repeatedly, but not during a backlog, when its output would be incomplete.
void run_periodically(const std::string& database, MessageQueue& scanner, const std::stop_token& stop,
                      BackgroundTaskId task_id, PollingPolicy policy, const std::function<void(Materializer&)>& task) {
  std::optional<storage::Database> db;
  std::optional<Materializer> materializer;
  std::string last_error;
  while (!stop.stop_requested()) {
    const auto before = get_thread_cpu_time();
    try {
      if (!materializer) materializer.emplace(db.emplace(database, storage::Access::write));
      materializer->refresh();
      if (scanner.is_keeping_up()) {
        task(*materializer);
        last_error.clear();
      }
    } catch (const std::exception& error) {
      if (last_error != error.what() && !stop.stop_requested()) log("{}", error.what());
      last_error = error.what();
    }
    scanner.set_last_error(task_id, last_error);
    const auto work = std::chrono::ceil<Duration>(get_thread_cpu_time() - before);
    if (work > 50ms && db) {
      db->release_memory();
      malloc_trim(0);
    }
    sleep_unless_stopped(stop, std::clamp<Duration>(policy.delay_per_cpu_time * work, policy.min_delay, 1min));
  }
}

}  // namespace

void run_alert_loop(const std::string& database, MessageQueue& scanner, const std::stop_token& stop) {
  HookSender sender;
  run_periodically(database, scanner, stop, BackgroundTaskId::alerting, {200ms, 200}, [&](Materializer& materializer) {
    if (materializer.get_settings().hook_command.empty()) return;
    post_alerts(materializer, format_event);
    sender.deliver(materializer, stop);
  });
}

void run_publish_loop(const std::string& database, MessageQueue& scanner, const std::stop_token& stop) {
  std::optional<std::int64_t> published;  // The database's version.
  SiteWriter site(1);
  Fingerprints verdict_files;
  Time stale_at;  // Builds settle and series become overdue without any write.
  run_periodically(database, scanner, stop, BackgroundTaskId::publishing, {250ms, 4}, [&](Materializer& materializer) {
    const std::string& directory = materializer.get_settings().report_directory;
    const std::int64_t version = storage::get_data_version(materializer.get_db());
    if (directory.empty() || materializer.has_pending_work()) return;
    const auto exists = [&](const char* name) {
      return std::filesystem::exists(std::filesystem::path(directory) / name);
    };
    if (published == version && now() < stale_at && exists("index.html") && exists("baseline.db")) return;
    const Time started = now();
    write_gate_files(materializer, directory, verdict_files);
    site.write(materializer, directory, [&](std::size_t /*done*/, std::size_t /*total*/) {
      if (stop.stop_requested()) throw Error("stopped");
    });
    published = version;
    stale_at = started + 1h;
    constexpr int k_recent_builds = 100;
    for (const auto& build : storage::load_builds_changed_after(materializer.get_db(), 0, k_recent_builds)) {
      const Time settles = build.last_arrival + materializer.get_settings().settle_time;
      if (settles > started) stale_at = std::min(stale_at, settles);
    }
  });
}

void run_prune_loop(const std::string& database, MessageQueue& scanner, const std::stop_token& stop) {
  Time last;
  std::string failures;
  run_periodically(database, scanner, stop, BackgroundTaskId::pruning, {1s}, [&](Materializer& materializer) {
    Duration interval = 1h;
    for (const Duration keep :
         {materializer.get_settings().file_retention, materializer.get_settings().branch_build_retention}) {
      if (keep > 0ms) interval = std::min(interval, keep);
    }
    if (now() >= last + interval) {
      last = now();
      const PruneResult summary = prune_expired(materializer, false);
      if (!summary.files.empty() || summary.build_count > 0) log("{}", trim(render(summary, {})));
      failures = describe_failures(summary);
    }
    if (!failures.empty()) throw Error("{}", failures);
  });
}

}  // namespace tidemark
