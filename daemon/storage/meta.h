#pragma once

#include "storage/database.h"
#include "storage/ids.h"

namespace tidemark::storage {

// A key of the `_meta` table. get() returns 0 or "" if it is not set.
template <class T>
struct Meta {
  std::string_view key;

  [[nodiscard]] std::optional<T> find(Database& db) const {
    return db.find_first<T>("SELECT value FROM _meta WHERE key = ?", key);
  }
  [[nodiscard]] T get(Database& db) const { return find(db).value_or(T{}); }
  void set(Database& db, const T& value) const {
    if (find(db) != value) db.run("REPLACE INTO _meta(key, value) VALUES (?, ?)", key, value);
  }
  void erase(Database& db) const { db.run("DELETE FROM _meta WHERE key = ?", key); }
};

constexpr Meta<std::string> k_settings{"settings"};
constexpr Meta<std::string> k_drop_directory{"drop_folder"};
constexpr Meta<std::string> k_drop_project{"drop_project"};  // The --project that the drop directory was ingested with.
constexpr Meta<RunNumber> k_last_run{"last_run"};
constexpr Meta<RunNumber> k_last_assigned_run{"last_placed_run"};
// The last run whose build has been checked for alerts.
constexpr Meta<RunNumber> k_last_alerted_run{"last_alerted_run"};
constexpr Meta<Time> k_last_prune{"last_prune"};

constexpr Meta<bool> k_has_secrets_in_free_pages{"has_secrets_in_free_pages"};
constexpr Meta<bool> k_is_drop_directory_confirmed{"drop_is_certain"};  // It was watched or ingested twice.
constexpr Meta<std::int64_t> k_dropped_event_count{"events_given_up"};
constexpr Meta<std::string> k_last_dropped_event{"last_given_up"};  // Its time and error.
constexpr Meta<int> k_rules{"rules"};                               // The k_rules_version of the derived rows.
constexpr Meta<bool> k_is_snapshot{"is_baseline"};
constexpr Meta<Time> k_export_time{"exported"};  // Set in a snapshot.

}  // namespace tidemark::storage
