#include "storage/accept_files.h"

#include <algorithm>
#include <tuple>

namespace tidemark::storage {

template <>
struct Columns<AcceptFileArrival> {
  static auto tie(auto& x) {
    return std::tie(x.key.position_time, x.key.time, x.commit_id, x.name, x.content_hash, x.reason, x.text);
  }
};

namespace {

constexpr std::string_view k_arrival_columns = "position_time, time, commit_id, name, content_hash, reason, text";
const std::string k_select_arrivals = fmt::format("SELECT {} FROM _accept_file WHERE ", k_arrival_columns);
const std::string k_insert_arrival =
    "INSERT" + format_insert_clause("_accept_file", fmt::format("build_id, project, position, {}", k_arrival_columns));

}  // namespace

std::vector<AcceptFileArrival> find_arrivals(Database& db, std::string_view project, const SortKey& position,
                                             std::string_view name, std::int64_t content_hash) {
  return db.load_all<AcceptFileArrival>(
      k_select_arrivals + "(name = ? OR content_hash = ?) AND +project = ? AND position < ? ORDER BY position, name",
      name, content_hash, project, position);
}

std::vector<AcceptFileArrival> list_arrivals_after(Database& db, std::string_view project, const SortKey& position,
                                                   ArrivalKey key) {
  return db.load_all<AcceptFileArrival>(
      k_select_arrivals + "project = ? AND (position_time, time) > (?, ?) AND position < ? ORDER BY position, name",
      project, key.position_time, key.time, position);
}

bool replace_arrivals(Database& db, const Build& build, std::span<const AcceptFileArrival> arrivals) {
  if (std::ranges::equal(arrivals,
                         db.load_all<AcceptFileArrival>(k_select_arrivals + "build_id = ? ORDER BY name", build.id)))
    return false;
  delete_arrivals(db, build.id);
  for (const AcceptFileArrival& arrival : arrivals)
    db.run(k_insert_arrival, build.id, build.project, build.position, arrival);
  return true;
}

bool delete_arrivals(Database& db, BuildId build_id) {
  return db.run("DELETE FROM _accept_file WHERE build_id = ?", build_id) > 0;
}

}  // namespace tidemark::storage
