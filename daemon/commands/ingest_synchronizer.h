#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "commands/gate_result.h"
#include "ingest/drop_directory.h"
#include "ipc/control_socket.h"

namespace tidemark {

using ReadProgress = std::function<void(std::int64_t files)>;

// Ensures that every file dropped before now is in the database: through the daemon if one runs, and otherwise
// directly.
class IngestSynchronizer {
 public:
  IngestSynchronizer(Materializer& materializer, SteadyClock::time_point deadline, ReadProgress progress)
      : materializer_(materializer), deadline_(deadline), progress_(std::move(progress)) {}

  // Returns an error if it cannot. `request` and `sync_scope` are sent to the daemon; without one, every file is
  // checked.
  std::optional<QueryError> sync_drop_directory(RequestType request, std::string_view sync_scope = {});

  void sync_directory(const Root& root, const std::string& directory);

  // Returns true if the last synchronization checked every file instead of relying on events.
  [[nodiscard]] bool has_scanned() const { return has_scanned_; }

  // Returns true if this user cannot write the database and no daemon is running.
  [[nodiscard]] bool is_daemon_absent() const { return is_daemon_absent_; }

 private:
  std::optional<QueryError> wait_for_daemon(const Root& root, RequestType request, std::string_view sync_scope);

  Materializer& materializer_;
  SteadyClock::time_point deadline_;
  ReadProgress progress_;
  ReaderPool pool_;
  bool has_scanned_ = false;
  bool is_daemon_absent_ = false;
  bool has_warned_ = false;
};

}  // namespace tidemark
