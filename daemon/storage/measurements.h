#pragma once

// Series, and what each build measured of them.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/measurement.h"
#include "storage/database.h"
#include "storage/discriminators.h"
#include "storage/ids.h"

namespace tidemark::storage {

template <>
struct Columns<Series> {
  static auto tie(auto& x) { return std::tie(x.id, x.project, x.page, x.lab, x.form_factor); }
};

// Returns the id of `series`, and inserts it if it is new.
SeriesId add_series(Database& db, const Series& series, CanonicalPageKey canonical_page);
Series load_series(Database& db, SeriesId id);

std::vector<SeriesId> list_series_of_page(Database& db, CanonicalPageKey page);
// Returns the series that any build has measured, ordered by project, page and lab.
std::vector<Series> load_measured_series(Database& db);

// The digest of a measurement whose runs are all excluded.
constexpr std::int64_t k_excluded_digest = 0;

// Selects some series of a build, or with std::nullopt all.
using SeriesFilter = std::optional<std::set<SeriesId>>;

std::map<SeriesId, std::int64_t> load_measurement_digests(Database& db, BuildId build, const SeriesFilter& only = {});

struct MeasurementList {
  std::vector<SeriesMeasurement> items;  // Ordered by series.
  std::vector<std::int64_t> digests;     // One for each item.
};

MeasurementList load_measurements(Database& db, BuildId build, const SeriesFilter& only = {});

void save_measurement(Database& db, BuildId build, const SeriesMeasurement& series_measurement, std::int64_t digest,
                      const InternedDetails& details);
void delete_measurement(Database& db, BuildId build, SeriesId series);

Measurement load_measurement(Database& db, BuildId build, SeriesId series);
// Returns the median details of the measurement's runs.
std::optional<InternedDetails> load_typical_details(Database& db, BuildId build, SeriesId series);

}  // namespace tidemark::storage
