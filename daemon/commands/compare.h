#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "commands/build_lookup.h"
#include "evaluation/difference.h"
#include "materialize/materializer.h"
#include "model/cause.h"
#include "storage/history_entries.h"

namespace tidemark {

struct MetricDiff {
  Metric metric{};
  std::optional<double> before, after;
  std::optional<Difference> difference;  // Set if both values are.
};

// The runs of one series in one attempt group.
struct SeriesRuns {
  Series series;
  std::vector<CleanRun> runs;
  std::optional<Details> details;
};

struct PageDiff {
  Series series;
  std::shared_ptr<const SeriesRuns> before, after;
  std::vector<MetricDiff> metrics;
  std::vector<Cause> causes;

  [[nodiscard]] bool has_difference() const;
};

// Two builds of one project.
struct BuildDiff {
  Build before, after;
  std::vector<PageDiff> pages;  // Those that differ come first.
};

// Compares builds within one transaction, and caches what the next comparison is likely to need.
class BuildComparator {
 public:
  BuildComparator(storage::Database& db, const GateSettings& settings);

  // `before` and `after` are each the attempts of one commit, in order.
  BuildDiff compare(const std::vector<Build>& before, const std::vector<Build>& after);

  // Returns the attempts of the build's base commit, or none.
  std::vector<Build> find_base_attempts(const Build& build);

 private:
  // By page and lab, so that two projects can be compared too.
  using Pages = std::map<std::pair<std::string, std::string>, std::shared_ptr<SeriesRuns>>;

  Pages load_pages(const std::vector<Build>& attempts);
  void compare_page(PageDiff& page, const HistoryId& history);
  const std::vector<HistoryEntry>& get_entries(storage::SeriesHistoryId id);
  const std::string& get_name_text(NameId name);

  storage::Database& db_;
  const GateSettings& settings_;
  std::map<storage::SeriesHistoryId, std::vector<HistoryEntry>> entries_;  // The latest of each series.
  std::map<HistoryId, std::pair<BuildId, Pages>> latest_pages_;
  std::unordered_map<NameId, std::string> names_;
};

// Compares the builds in each project that both have. `before` defaults to the base of `after`.
std::vector<BuildDiff> compare(const Materializer& materializer, const std::optional<BuildQuery>& before,
                               const BuildQuery& after);

}  // namespace tidemark
