#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ingest/directory_labeler.h"
#include "ingest/ingest_job.h"
#include "service/message_queue.h"

namespace tidemark {

// One ingest job of the daemon, and the sync requests that wait for it.
struct Task {
  Task(Materializer& materializer, ReaderPool& pool, const Root& root, ScanMode scan_mode);

  IngestJob job;
  DirectoryLabeler labels;
  std::int64_t number;           // Increases with each task.
  std::optional<ScanMode> scan;  // Set if it covers the whole drop directory.
  bool has_begun = false;
  SteadyClock::duration busy{};
  std::vector<MessageBatch::SyncRequest> sync_requests;
};

}  // namespace tidemark
