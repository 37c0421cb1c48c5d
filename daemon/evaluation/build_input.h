#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "evaluation/history_entry.h"
#include "model/artifact.h"
#include "model/job_metadata.h"
#include "model/verdict.h"
#include "settings/series_rules.h"

namespace tidemark {

struct ConfiguredSeries : Series {
  SeriesRules rules;
};

// An accept file that a base build had.
struct AcceptFileArrival {
  ArrivalKey key;
  BuildId commit_id{};  // None if the file is older than that commit, and allows nothing.
  std::string name;
  std::int64_t content_hash = 0;
  std::string reason, text;

  bool operator==(const AcceptFileArrival&) const = default;
};

// What is stored before the position of the build under evaluation. Each result is valid until the evaluation of the
// next series begins.
class HistorySource {
 public:
  virtual ~HistorySource() = default;

  // This result is valid as long as the source.
  virtual const ConfiguredSeries& get_series(SeriesId id) = 0;

  // Returns the position time of a commit of the base branch: the build's own, or an earlier one.
  virtual std::optional<Time> find_commit_time(const std::string& sha) = 0;

  // Both return the base branch's arrivals, oldest first.
  virtual std::vector<AcceptFileArrival> find_arrivals(const std::string& name, std::int64_t content_hash) = 0;
  virtual std::span<const AcceptFileArrival> list_arrivals_after(ArrivalKey key) = 0;

  // For a base build: the last entry of the series in its history, or null.
  virtual const HistoryEntry* find_previous_entry(SeriesId series) = 0;

  // Returns the entries of the series in `history`, oldest first, as far back as the build's Lookback reads. They end
  // at `base_time` if that is set, and before the previous entry if `skips_previous`.
  virtual std::span<const HistoryEntry> load_entries(History history, SeriesId series, std::optional<Time> base_time,
                                                     bool skips_previous) = 0;

  // For a branch build: the first k_max_attempts entries among the commits after `base_time`.
  virtual std::span<const HistoryEntry> load_successors(SeriesId series, Time base_time) = 0;

  // For a branch build: the entry of one of its earlier attempts.
  virtual const HistoryEntry* load_attempt(BuildId build_id, SeriesId series) = 0;
};

// A build with all that it brought, and all that has been decided about it.
struct BuildInput {
  const Build& build;
  std::span<const SeriesMeasurement> measurements;  // Of the series to evaluate, by id.
  std::span<const SeriesVerdict> kept_series;       // The stored results of its other series, by id.
  std::span<const BadFile> bad_files;
  const JobMetadata& metadata;
  std::span<const Waiver> waivers;  // From `tidemark accept`, by series.
  std::span<const Decision> accepts_before;
  HistorySource& source;
};

}  // namespace tidemark
