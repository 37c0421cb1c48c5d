#pragma once

// Where each series stands after the last build of a base history: its windows, drift and open regressions.

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "evaluation/expected_series.h"
#include "evaluation/series_summary.h"
#include "storage/database.h"

namespace tidemark::storage {

// Those that have a summary, by id.
std::vector<SeriesId> list_summarized_series(Database& db, const HistoryId& history);

// Replaces the series' rows. `last_position` is that of the last build that measured it.
void save_series_summary(Database& db, const HistoryId& history, SeriesId series, const SeriesSummary& summary,
                         const SortKey& last_position, bool is_expected);
void delete_series_summary(Database& db, History history, SeriesId series);

// For other settings, under which a series may have none.
void delete_series_summaries(Database& db);

// Sets `is_expected` from `expected`, which is the state after the build at `position`. It reads no row of a series
// that is expected because that build measured it.
void update_expected_flags(Database& db, const HistoryId& history, const SortKey& position,
                           const ExpectedSeriesSet& expected);

// Returns the tracked metrics that each expected series has values of.
std::map<SeriesId, std::set<Metric>> load_measured_metrics(Database& db);

}  // namespace tidemark::storage
