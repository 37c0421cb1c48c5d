#include "storage/measurements.h"

#include <utility>

#include "storage/blobs.h"

namespace tidemark::storage {

namespace {

template <class Row, class Callback>
void for_each_measurement(Database& db, const Callback& visit, const std::string& columns, BuildId build,
                          const SeriesFilter& only) {
  const std::string sql = "SELECT " + columns + " FROM _series_measurement WHERE build_id = ?";
  if (!only) return db.for_each_row<Row>(visit, sql + " ORDER BY series_id", build);
  for (const SeriesId series : *only) db.for_each_row<Row>(visit, sql + " AND series_id = ?", build, series);
}

}  // namespace

SeriesId add_series(Database& db, const Series& series, CanonicalPageKey canonical_page) {
  const auto name = std::tie(series.project, series.page, series.lab);
  const auto known = db.find_first<SeriesId>("SELECT id FROM _series WHERE project = ? AND page = ? AND lab = ?", name);
  if (known) return *known;
  return db.insert<SeriesId>(
      "INSERT" + format_insert_clause("_series", "project, page, lab, form_factor, canonical_page"), name,
      series.form_factor, canonical_page);
}

Series load_series(Database& db, SeriesId id) {
  return db.load_or_default<Series>("SELECT id, project, page, lab, form_factor FROM _series WHERE id = ?", id);
}

std::vector<SeriesId> list_series_of_page(Database& db, CanonicalPageKey page) {
  return db.load_all<SeriesId>("SELECT id FROM _series WHERE canonical_page = ?", page);
}

std::vector<Series> load_measured_series(Database& db) {
  return db.load_all<Series>(
      "SELECT id, project, page, lab, form_factor FROM _series s"
      " WHERE EXISTS (SELECT 1 FROM _series_measurement WHERE series_id = s.id AND digest != 0) ORDER BY project, "
      "page, lab");
}

std::map<SeriesId, std::int64_t> load_measurement_digests(Database& db, BuildId build, const SeriesFilter& only) {
  using Row = std::pair<SeriesId, std::int64_t>;
  std::map<SeriesId, std::int64_t> digests;
  for_each_measurement<Row>(
      db, [&](const Row& row) { digests.insert(digests.end(), row); }, "series_id, digest", build, only);
  return digests;
}

MeasurementList load_measurements(Database& db, BuildId build, const SeriesFilter& only) {
  using Row = std::tuple<SeriesId, std::int64_t, Blob>;
  MeasurementList found;
  const auto add = [&](const Row& row) {
    const auto& [series, digest, measurement] = row;
    found.items.push_back({series, deserialize_blob<Measurement>(measurement)});
    found.digests.push_back(digest);
  };
  for_each_measurement<Row>(db, add, "series_id, digest, measurement", build, only);
  return found;
}

void save_measurement(Database& db, BuildId build, const SeriesMeasurement& series_measurement, std::int64_t digest,
                      const InternedDetails& details) {
  static const UpsertSql k_sql(
      format_insert_clause("_series_measurement", "build_id, series_id, digest, measurement, details"));
  db.replace(k_sql, build, series_measurement.series, digest, serialize_blob(series_measurement.measurement),
             serialize_blob(details));
}

void delete_measurement(Database& db, BuildId build, SeriesId series) {
  db.run("DELETE FROM _series_measurement WHERE build_id = ? AND series_id = ?", build, series);
}

Measurement load_measurement(Database& db, BuildId build, SeriesId series) {
  return deserialize_blob<Measurement>(db.load_or_default<Blob>(
      "SELECT measurement FROM _series_measurement WHERE build_id = ? AND series_id = ?", build, series));
}

std::optional<InternedDetails> load_typical_details(Database& db, BuildId build, SeriesId series) {
  const auto blob = db.find_first<Blob>("SELECT details FROM _series_measurement WHERE build_id = ? AND series_id = ?",
                                        build, series);
  return blob.transform([](const auto& bytes) { return deserialize_blob<InternedDetails>(bytes); });
}

}  // namespace tidemark::storage
