#include "history/job_export.h"

#include <algorithm>

#include "labeling/page_namer.h"
#include "storage/builds.h"
#include "storage/job_metadata.h"
#include "storage/runs.h"
#include "storage/uploads.h"

namespace tidemark {

void rewrite_job_file(JobFile& job_file, std::span<const Rewrite> rewrites) {
  const PageNamer namer(rewrites);
  for (Run& run : job_file.runs) namer.rewrite_run(run);
  for (Run& run : job_file.control_runs) namer.rewrite_run(run);
}

void export_job_files(storage::Database& db, const std::function<void(JobFile)>& visit) {
  for (const Build& build : storage::load_builds_changed_after(db, 0)) {
    if (!build.is_base()) continue;
    JobFile job_file{.manifest = Manifest{.sha = build.sha,
                                          .branch = build.branch,
                                          .project = build.project,
                                          .id = build.name,
                                          .url = build.url,
                                          .release = build.release,
                                          .time = build.stated_time,
                                          .metadata = storage::load_build_metadata(db, build)}};
    auto runs = storage::load_runs_of_build(db, build.id);
    std::ranges::sort(runs, {}, &storage::StoredRun::number);
    for (const storage::StoredRun& run : runs) {
      if (run.assignment.outcome == Outcome::duplicate || run.assignment.outcome == Outcome::bad_sha) continue;
      const storage::Upload upload = storage::load_upload(db, run.upload);
      if (job_file.runs.empty()) job_file.manifest->runner = storage::load_manifest(db, upload.manifest).content.runner;
      (upload.is_control ? job_file.control_runs : job_file.runs).push_back(storage::restore_run(db, run));
    }
    if (!job_file.runs.empty()) visit(std::move(job_file));
  }
}

}  // namespace tidemark
