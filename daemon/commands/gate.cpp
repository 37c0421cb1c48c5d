#include "commands/gate.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "commands/gate_target.h"
#include "materialize/upload_labeler.h"
#include "storage/meta.h"

namespace tidemark {
namespace {

// A partially ingested build or base must neither pass nor fail.
void discard_partial_result(GateResult& result) {
  result.other_projects.clear();
  result.checks.clear();
  result.retry_urls.clear();
  result.undecided_pages.clear();
  result.suspect_pages.clear();
  result.status = Status::broken;
}

GateResult load_current_result(Materializer& materializer, const GateTarget& target, IngestSynchronizer& synchronizer,
                               const GateRequest& request, bool is_first) {
  auto query_error = target.synchronize(synchronizer, RequestType::catch_up);
  // A daemon's events can miss a file, as on a network mount.
  if (is_first && !query_error && !synchronizer.has_scanned() && target.load_builds().empty())
    query_error = target.synchronize(synchronizer, RequestType::scan);

  GateResult result;
  storage::Database& db = materializer.get_db();
  db.read([&] {
    materializer.refresh();
    const auto builds = target.load_builds();
    result = builds.empty() ? target.create_missing_result()
                            : load_combined_gate_result(db, builds, storage::load_drift(db), request.form_factor);
    result.unused_budgets = find_unused_budgets(db, materializer.get_settings().gate, result.checks);
    const auto has_settled = [&](const GateResult* part) { return is_settled(materializer, *part->build); };
    if (result.build && request.wait)
      result.is_settled = std::ranges::all_of(result.list_project_results(), has_settled);
    if (const auto exported = storage::k_export_time.find(db))
      result.snapshot_age = std::max(materializer.now() - *exported, Duration());
  });
  result.exit_code_policy = request.exit_code_policy;
  result.has_control_directory = !request.control_directory.empty();
  result.site_url = materializer.get_settings().report_url;
  for (GateResult& other : result.other_projects) other.exit_code_policy = request.exit_code_policy;
  if (query_error && std::holds_alternative<errors::DaemonIsBehind>(*query_error)) discard_partial_result(result);
  if (query_error) result.add(*query_error);
  return result;
}

}  // namespace

storage::Access get_gate_access(const std::string& database) {
  return storage::may_write(database) ? storage::Access::write : storage::Access::read;
}

GateResult run_gate(Materializer& materializer, const GateRequest& request, const GateProgress& progress) {
  storage::Database& db = materializer.get_db();
  // A read-only snapshot is small enough to copy.
  if (!db.is_writable() && storage::k_is_snapshot.get(db)) db.switch_to_temporary_copy(storage::Access::write);

  const auto deadline = SteadyClock::now() + request.timeout;
  const GateTarget target(materializer, request.target, request.options, request.control_directory);
  IngestSynchronizer synchronizer(materializer, deadline, progress.on_reading);
  for (bool is_first = true;; is_first = false) {
    GateResult result = load_current_result(materializer, target, synchronizer, request, is_first);
    if (!request.wait || (result.is_settled == true && !result.may_resolve_by_waiting())) return result;
    if (synchronizer.is_daemon_absent() || SteadyClock::now() >= deadline) {
      discard_partial_result(result);
      result.add(errors::Unsettled{synchronizer.is_daemon_absent() ? std::nullopt : std::optional(request.timeout)});
      return result;
    }
    progress.on_waiting(result);
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

}  // namespace tidemark
