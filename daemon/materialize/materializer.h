#pragma once

#include <functional>

#include "materialize/dirty_set.h"
#include "settings/settings.h"

namespace tidemark {

using Clock = std::function<Time()>;

// Maintains the invariant: builds, values, windows, checks and verdicts are a pure function of facts, decisions and
// settings. A full recompute runs the same steps with everything marked dirty.
class Materializer {
 public:
  // Upgrades an outdated database in one transaction. A read-only one is replaced by an upgraded temporary copy.
  explicit Materializer(storage::Database& db, Clock clock = tidemark::now);

  [[nodiscard]] storage::Database& get_db() const { return db_; }
  [[nodiscard]] const Settings& get_settings() const { return settings_; }

  // The time for arrivals and decisions. No verdict depends on it.
  [[nodiscard]] Time now() const { return clock_(); }

  // Reloads the settings if another process has saved new ones.
  void refresh();

  // Runs `work` in a write transaction, with the settings that are saved when it begins.
  void write(const std::function<void()>& work, storage::Durability durability = storage::Durability::rebuildable);

  // Saves the settings, and recomputes what depends on them.
  void change_settings(const SettingsSource& source);

  // Facts may be committed before their derived rows, so that an unsorted backlog is not evaluated repeatedly.
  // catch_up() materializes them.
  [[nodiscard]] bool has_pending_work() const;
  void catch_up();

  // Brings all derived tables up to date; call it inside write(). Returns the number of runs and measurements
  // processed.
  std::size_t materialize(DirtySet dirty = {});

 private:
  void upgrade();

  storage::Database& db_;
  Clock clock_;
  Settings settings_;
};

}  // namespace tidemark
