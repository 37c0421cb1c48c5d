#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "measure/backend.h"
#include "measure/lazy_build.h"
#include "report/json.h"
#include "util/files.h"

namespace tidemark {

// The code to measure.
struct MeasuredCode {
  std::filesystem::path directory;
  Manifest manifest;
  bool is_base = false;
};

// Measures every page, and then the undecided ones again, with control runs where the history cannot decide them.
class MeasurementLoop {
 public:
  MeasurementLoop(const Project& project, Backend& backend, MeasuredCode code, LazyBuild& control_build);

  // Returns the last verdict as JSON, or null if the collect command gave no run.
  Json run();

  [[nodiscard]] const std::vector<Attempt>& get_attempts() const { return attempts_; }

 private:
  using Device = std::optional<FormFactor>;               // Unset if the settings name none.
  using Pages = std::map<Device, std::set<std::string>>;  // The URLs to load. An empty set stands for all.

  struct Plan {
    Pages plain_pages, controlled_pages;
  };
  struct AttemptCounts {
    int plain_count = 1;
    int controlled_count = 0;
  };

  bool make_attempt(const Plan& plan);
  void collect_pages(const Pages& pages, const std::filesystem::path& checkout, int run_count,
                     const std::filesystem::path& report_directory) const;
  void index_first_attempt();
  Json load_verdict();
  Plan plan_next_attempt(const Json& verdict);
  void report_failures(const Json& verdict);

  const Project& project_;
  Backend& backend_;
  MeasuredCode code_;
  LazyBuild& control_build_;
  TemporaryDirectory work_directory_;
  std::vector<Attempt> attempts_;
  int run_count_ = 0;  // Of each page in the first attempt.
  // By form factor and stored URL, which lacks secrets and may be rewritten.
  std::map<std::pair<std::string, std::string>, std::set<std::pair<Device, std::string>>> loaded_pages_;
  std::map<std::pair<Device, std::string>, AttemptCounts> attempt_counts_;
  std::set<std::string> reported_failures_;
  bool has_refreshed_ = false;
};

}  // namespace tidemark
