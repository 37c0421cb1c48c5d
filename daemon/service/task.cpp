#include "service/task.h"

#include <atomic>

#include "service/build_log.h"

namespace tidemark {

Task::Task(Materializer& materializer, ReaderPool& pool, const Root& root, ScanMode scan_mode)
    : job(materializer, pool, root, scan_mode), labels(root, materializer.get_settings().assignment) {
  static std::atomic<std::int64_t> count;
  number = ++count;
  job.on_file_stored = log_bad_files;
}

}  // namespace tidemark
