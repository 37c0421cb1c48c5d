#include "alerts/alerts.h"

#include <algorithm>

#include "alerts/alert_deduplicator.h"
#include "materialize/upload_labeler.h"
#include "storage/meta.h"
#include "storage/outbox.h"
#include "storage/verdicts.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

bool is_late(const Build& build) { return build.first_arrival - build.time > 10min; }

// Over both base histories.
Time find_newest_base_time(storage::Database& db, const std::string& project) {
  Time newest;
  for (const History history : {History::commits, History::scheduled}) {
    for (const Build& last : storage::load_last_measured_builds(db, project, history, 1))
      newest = std::max(newest, last.time);
  }
  return newest;
}

// Returns true if old reports are being loaded: `build` is not the newest, and arrived a day late or among many others.
bool is_backfill(storage::Database& db, const Build& build) {
  if (find_newest_base_time(db, build.project) <= build.time) return false;
  constexpr std::ptrdiff_t k_min_backfill_build_count = 10;
  return build.first_arrival - build.time > 24h ||
         (is_late(build) && storage::count_base_builds_arrived_near(db, build, 1min, k_min_backfill_build_count) >=
                                k_min_backfill_build_count);
}

void add_regression_changes(storage::Database& db, Alert& alert) {
  const Build& build = *alert.build;
  std::vector<storage::ChangeRow> opened;
  std::vector<storage::ChangeRow> ended;
  for (auto& change : storage::load_regressions_changed_at(db, build.id)) {
    // An accept needs no alert.
    if (change.end_build == build.id && change.resolution == Resolution::accepted) continue;
    (change.end_build == build.id ? ended : opened).push_back(std::move(change));
  }
  alert.opened = group_by_build(db, opened);
  alert.ended = group_by_build(db, ended);
  const Verdict verdict = storage::find_attempt_verdict(db, build.id).value_or(Verdict());
  if (std::ranges::any_of(verdict.series, &SeriesVerdict::is_newly_broken)) {
    for (auto& check : storage::load_checks(db, build.id)) {
      const bool repeats = !alert.broken.empty() && alert.broken.back().series == check.series;
      if (check.status == Status::broken && verdict.find(check.series)->is_newly_broken && !repeats)
        alert.broken.push_back(std::move(check));
    }
  }
}

// An old commit that was measured late does not describe the current state.
bool is_superseded(storage::Database& db, const Build& build) {
  const auto next = storage::load_builds_from_position(db, build.project, build.history, build.position.next(), 1);
  return !next.empty() && next.front().last_run < build.last_run;
}

std::string get_overdue_key(const storage::SeriesRow& row) {
  return fmt::format("quiet {} {} {} {}", row.series.project, row.series.page, row.series.lab,
                     format_time(*row.overdue_after));
}

// A backfill is overdue as soon as it is loaded. A series has stopped only if its last build arrived on time, or if its
// project has later builds.
bool has_stopped(storage::Database& db, const storage::SeriesRow& row) {
  return row.last_arrival < *row.overdue_after || find_newest_base_time(db, row.series.project) > *row.overdue_after;
}

// A late build may start a backfill, so its alert waits a second for more builds.
bool must_wait(const Materializer& materializer, const Build& build) {
  if (!build.is_base()) return false;
  return (is_late(build) && materializer.now() - build.last_arrival < 1s) || !is_settled(materializer, build);
}

struct PendingAlert {
  std::vector<std::string> deduplication_keys;  // Ensure that it is sent once.
  Alert alert;
};

// Returns the run number up to which every build has been checked.
RunNumber find_build_alerts(const Materializer& materializer, RunNumber alerted, AlertDeduplicator& deduplicator,
                            std::vector<PendingAlert>& pending_alerts) {
  storage::Database& db = materializer.get_db();
  std::vector<Build> ready;
  bool has_gap = false;
  for (Build& build : storage::load_builds_changed_after(db, alerted)) {
    const bool waits = must_wait(materializer, build);
    has_gap |= waits;
    if (!has_gap) alerted = build.last_run;
    if (build.is_base() && !waits) ready.push_back(std::move(build));
  }
  std::ranges::sort(ready, {}, &Build::position);
  for (const Build& build : ready) {
    const auto key = fmt::format("build {}", static_cast<std::int64_t>(build.id));
    if (is_backfill(db, build) || is_excluded(db, build)) continue;
    PendingAlert next{{}, {build, storage::load_group_status(db, build.id)}};
    if (!storage::was_alert_sent(db, key)) add_regression_changes(db, next.alert);
    if (next.alert.has_content()) next.deduplication_keys.push_back(key);
    if (!is_superseded(db, build)) deduplicator.update(next.alert);
    if (next.alert.has_content()) pending_alerts.push_back(std::move(next));
  }
  return alerted;
}

void find_overdue_alert(const Materializer& materializer, AlertDeduplicator& deduplicator,
                        std::vector<PendingAlert>& pending_alerts) {
  storage::Database& db = materializer.get_db();
  PendingAlert overdue;
  for (const auto& row : find_overdue_series(materializer)) {
    if (storage::was_alert_sent(db, get_overdue_key(row)) || !has_stopped(db, row)) continue;
    overdue.deduplication_keys.push_back(get_overdue_key(row));
    overdue.alert.overdue.push_back(row);
    deduplicator.add_overdue(row);
  }
  if (!overdue.deduplication_keys.empty()) pending_alerts.push_back(std::move(overdue));
}

}  // namespace

bool Alert::has_content() const {
  return !opened.empty() || !ended.empty() || !broken.empty() || !over_budget.empty() || unjudged || !recovered.empty();
}

void post_alerts(Materializer& materializer, const std::function<std::string(const Alert&)>& format_event) {
  storage::Database& db = materializer.get_db();
  std::vector<PendingAlert> pending_alerts;
  std::optional<RunNumber> alerted_further;
  AlertDeduplicator deduplicator(db);
  db.read([&] {
    const auto alerted = storage::k_last_alerted_run.find(db);
    if (!alerted || materializer.has_pending_work()) return;
    if (const auto reached = find_build_alerts(materializer, *alerted, deduplicator, pending_alerts);
        reached != alerted)
      alerted_further = reached;
    find_overdue_alert(materializer, deduplicator, pending_alerts);
  });
  if (pending_alerts.empty() && !alerted_further) return;
  const auto post = [&] {
    deduplicator.save();
    for (auto& [deduplication_keys, alert] : pending_alerts) {
      alert.site_url = materializer.get_settings().report_url;
      for (const std::string& key : deduplication_keys) storage::mark_alert_sent(db, key);
      storage::post_event(db, format_event(alert));
    }
    if (alerted_further) storage::k_last_alerted_run.set(db, *alerted_further);
  };
  db.write(post, pending_alerts.empty() ? storage::Durability::rebuildable : storage::Durability::synced);
}

void update_alert_cursor(Materializer& materializer) {
  storage::Database& db = materializer.get_db();
  const bool has_hook = !materializer.get_settings().hook_command.empty();
  if (has_hook == storage::k_last_alerted_run.find(db).has_value()) return;
  db.write([&] {
    if (!has_hook) return storage::k_last_alerted_run.erase(db);
    storage::k_last_alerted_run.set(db, storage::k_last_run.get(db));
    for (const auto& row : find_overdue_series(materializer)) storage::mark_alert_sent(db, get_overdue_key(row));
  });
}

}  // namespace tidemark
