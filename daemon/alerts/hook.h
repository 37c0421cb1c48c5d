#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "materialize/materializer.h"
#include "storage/outbox.h"

namespace tidemark {

// Runs `hook.command` with `event` on its stdin. Returns an error message, or std::nullopt on success.
std::optional<std::string> run_hook(const Settings& settings, const std::string& event,
                                    const std::stop_token& stop = {});

// Delivers the outbox to the hook, oldest first. An event is removed on success, or after `hook.attempts` failures.
class HookSender {
 public:
  void deliver(Materializer& materializer, const std::stop_token& stop);

 private:
  // Returns true if `event` was removed from the outbox.
  static bool send(Materializer& materializer, storage::PendingEvent& event, const std::stop_token& stop);

  bool has_tried_ = false;  // The first attempt after a restart ignores the backoff.
};

}  // namespace tidemark
