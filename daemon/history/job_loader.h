#pragma once

#include <span>
#include <string>

#include "history/store_layout.h"
#include "ingest/recorder.h"

namespace tidemark {

// Records job files as facts. The caller materializes them.
class JobLoader {
 public:
  explicit JobLoader(Materializer& materializer);

  // Returns the names of the `entries` that were valid. Each of the others is logged and skipped.
  std::vector<std::string> load_entries(FileStore& store, std::span<const StoreEntry> entries);

  // Returns false, and logs the reason, if `content` is invalid.
  bool load_job_file(const StoreEntry& entry, std::string_view content);

 private:
  bool record_job_file(Recorder& recorder, const StoreEntry& entry, std::string_view content) const;

  Materializer& materializer_;
  Root root_;
};

}  // namespace tidemark
