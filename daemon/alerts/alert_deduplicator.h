#pragma once

#include <map>
#include <string>

#include "alerts/alerts.h"

namespace tidemark {

// Tracks the issues that the hook has been told of, so that each causes one alert when it begins and one when it ends.
class AlertDeduplicator {
 public:
  explicit AlertDeduplicator(storage::Database& db) : db_(db) {}

  // Adds the issues that the alert's build has begun or ended.
  void update(Alert& alert);
  void add_overdue(const storage::SeriesRow& row);

  // Call it inside a write transaction.
  void save() const;

 private:
  // Returns true if that changes the issue's state.
  bool set_active(const HistoryId& history, const Recovery& issue, bool is_active);

  storage::Database& db_;
  std::map<std::string, bool> changed_;
};

}  // namespace tidemark
