#pragma once

// The queue of events for the hook, and the keys of the alerts that have been sent.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "storage/database.h"

namespace tidemark::storage {

struct PendingEvent {
  std::int64_t id = 0;
  std::string json;
  int attempt_count = 0;
  Time due;
  std::string error;

  auto tie_columns(this auto& x) { return std::tie(x.id, x.json, x.attempt_count, x.due, x.error); }
};

inline bool was_alert_sent(Database& db, std::string_view deduplication_key) {
  return db.load_or_default<bool>("SELECT 1 FROM _announced WHERE subject = ?", deduplication_key);
}

inline void mark_alert_sent(Database& db, std::string_view deduplication_key) {
  db.run("INSERT OR IGNORE INTO _announced(subject) VALUES (?)", deduplication_key);
}

inline void clear_sent_alert(Database& db, std::string_view deduplication_key) {
  db.run("DELETE FROM _announced WHERE subject = ?", deduplication_key);
}

inline void post_event(Database& db, std::string_view json) { db.run("INSERT INTO _outbox(event) VALUES (?)", json); }

inline std::vector<PendingEvent> load_oldest_events(Database& db, int max_count) {
  return db.load_all<PendingEvent>("SELECT id, event, attempts, due, error FROM _outbox ORDER BY id LIMIT ?",
                                   max_count);
}

inline std::int64_t count_pending_events(Database& db) {
  return db.load_or_default<std::int64_t>("SELECT count(*) FROM _outbox");
}

inline void save_event(Database& db, const PendingEvent& event) {
  db.run("REPLACE INTO _outbox(id, event, attempts, due, error) VALUES (?, ?, ?, ?, ?)", event);
}

inline void delete_event(Database& db, const PendingEvent& event) {
  db.run("DELETE FROM _outbox WHERE id = ?", event.id);
}

}  // namespace tidemark::storage
