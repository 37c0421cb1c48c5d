#include "materialize/materializer.h"

#include <string>
#include <utility>

#include "materialize/bad_files.h"
#include "materialize/result_writer.h"
#include "materialize/run_assignment.h"
#include "storage/bad_files.h"
#include "storage/builds.h"
#include "storage/decisions.h"
#include "storage/format.h"
#include "storage/meta.h"
#include "storage/runs.h"
#include "storage/series_summaries.h"
#include "util/log.h"

namespace tidemark {

Materializer::Materializer(storage::Database& db, Clock clock)
    : db_(db), clock_(std::move(clock)), settings_(load_settings(storage::k_settings.get(db))) {
  if (storage::inspect_format(db) != storage::Format::current) upgrade();
  // VACUUM runs outside a transaction, so a kill or a reader can defer it to a later start.
  if (db.is_writable() && storage::k_has_secrets_in_free_pages.get(db) && !db.has_other_daemon() &&
      db.erase_free_pages()) {
    db.write([&] { storage::k_has_secrets_in_free_pages.erase(db); });
  }
}

void Materializer::upgrade() {
  if (db_.has_other_daemon()) {
    throw Error("{} is in use by the daemon of another version of tidemark; restart the daemon, which upgrades it",
                db_.get_path());
  }
  if (db_.is_writable()) {
    log("upgrading {}; every build is judged again", db_.get_path());
  } else {
    log("{} is of another version, so this works on an upgraded copy; `ingest` and `watch` upgrade the file",
        db_.get_path());
    db_.switch_to_temporary_copy(storage::Access::read);
  }
  const auto work = [&] {
    storage::upgrade(db_);
    materialize();
  };
  write(work, storage::Durability::synced);
}

void Materializer::refresh() {
  const std::string saved = storage::k_settings.get(db_);
  if (saved != settings_.toml) settings_ = load_settings(saved);
}

void Materializer::write(const std::function<void()>& work, storage::Durability durability) {
  db_.write(
      [&] {
        refresh();
        work();
      },
      durability);
}

void Materializer::change_settings(const SettingsSource& source) {
  if (source.empty()) return;
  write([&] {
    Settings requested = load_settings(settings_.toml, source);
    const bool needs_assignment = requested.assignment != settings_.assignment;
    const bool needs_evaluation = requested.gate != settings_.gate;
    if ((needs_assignment || needs_evaluation) && storage::k_is_snapshot.get(db_)) {
      throw Error("{} is a baseline copy, without the runs to apply other settings to; change them on its source",
                  db_.get_path());
    }
    if (needs_assignment) materialize();  // record_base_uploads() needs current assignments.
    storage::k_settings.set(db_, requested.toml);
    settings_ = std::move(requested);
    DirtySet dirty;
    if (needs_assignment) {
      storage::record_base_uploads(db_);
      storage::reset_derived_tables(db_);
    } else if (needs_evaluation) {
      storage::delete_series_summaries(db_);
      dirty.mark_all(db_);
    }
    materialize(dirty);
  });
}

bool Materializer::has_pending_work() const {
  return storage::k_last_assigned_run.get(db_) < storage::k_last_run.get(db_) || storage::has_stale_runs(db_) ||
         storage::has_stale_uploads(db_);
}

void Materializer::catch_up() {
  if (has_pending_work()) write([&] { materialize(); });
}

std::size_t Materializer::materialize(DirtySet dirty) {
  const auto decisions = storage::load_decisions(db_);
  const std::size_t runs = assign_runs(db_, settings_.assignment, decisions, dirty);
  match_bad_files(db_, settings_.assignment, dirty);
  return runs + write_results(db_, settings_.gate, decisions, dirty);
}

}  // namespace tidemark
