#include "service/build_log.h"

#include "report/advice.h"
#include "report/render.h"
#include "storage/builds.h"
#include "storage/meta.h"
#include "storage/verdicts.h"
#include "util/files.h"
#include "util/log.h"

namespace tidemark {
namespace {

constexpr std::size_t k_max_builds = 1000;

}  // namespace

BuildLog::BuildLog(storage::Database& db) : db_(db), logged_up_to_(storage::k_last_run.get(db)) {}

bool BuildLog::write_due_lines(Duration idle_time) {
  const auto builds = storage::load_builds_changed_after(db_, logged_up_to_, k_max_builds);
  if (builds.size() == k_max_builds) log("a backlog of builds has arrived; these are its last {}", k_max_builds);
  const auto first_busy =
      std::ranges::find_if(builds, [&](const Build& build) { return now() - build.last_arrival < idle_time; });
  for (const Build& build : std::span(builds.begin(), first_busy)) {
    logged_up_to_ = build.last_run;
    const Status verdict = storage::load_group_status(db_, build.id);
    if (const auto known = logged_.find(build.id); known != logged_.end() && known->second == verdict) continue;
    if (logged_.size() == k_max_builds) logged_.erase(logged_.begin());
    logged_[build.id] = verdict;
    log("{}", format_log_line(load_gate_result(db_, {build})));
  }
  return first_busy != builds.end();
}

void log_bad_files(const ParsedFile& parsed_file) {
  for (const ArtifactContent& content : parsed_file.contents) {
    // Most truncated files are still being written. One that has stopped changing has a stat hash.
    const bool is_news =
        content.status == ArtifactStatus::rejected || (is_bad(content.status) && parsed_file.stat_hash != 0);
    if (!is_news) continue;
    log("{}", describe(BadFile{join_path(join_path(parsed_file.directory, parsed_file.name), content.member),
                               content.status, content.reason}));
  }
}

}  // namespace tidemark
