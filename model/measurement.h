#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/build.h"
#include "model/details.h"
#include "model/metric.h"
#include "model/series.h"

namespace tidemark {

// The values of a clean run that evaluation reads.
struct CleanRun {
  Metrics metrics;
  WorkTimes work{};
  float benchmark_index = 0;
  RunNumber number = 0;
};

// The breakdown of a page's bytes in the typical run.
struct PageWeight {
  struct File {
    std::uint32_t name_hash = 0;  // Hash of its name without versions and content hashes.
    float bytes = 0;
  };

  std::vector<File> first_party_files;  // The largest few.
  float third_party_bytes = 0;          // Summed over the largest requests.
};

// What one build measured of one series.
struct Measurement {
  std::vector<CleanRun> runs;
  int failed_run_count = 0, timeout_count = 0;
  std::string first_failure_reason;  // Of the first failed or timed-out run.
  std::string redirect;              // Where at least half of the clean runs ended, if not at the page.
  bool leaves_site = false;          // `redirect` is in another domain.
  std::int64_t tools = 0;            // Hash of the versions of the tool and the browser.
  Time last_run_time;
  PageWeight weight;
  std::vector<CleanRun> control_runs;  // Of the base commit, in the same job.
  std::int64_t control_tools = 0;

  [[nodiscard]] int count_all_runs() const { return static_cast<int>(runs.size()) + failed_run_count + timeout_count; }
};

// A measurement and its series. It has no runs if they are excluded.
struct SeriesMeasurement {
  SeriesId series{};
  Measurement measurement;
};

// One metric over a build's clean runs.
struct SummaryStatistics {
  double p75 = 0;  // The P25 for `score`, where higher is better.
  double median = 0, min = 0, max = 0;
  int run_count = 0;
};

}  // namespace tidemark
