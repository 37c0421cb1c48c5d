#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "ci/checkout.h"
#include "history/file_store.h"

namespace tidemark {

constexpr std::string_view k_settings_path = ".tidemark/tidemark.toml";

// The command-line options of `measure`, `bisect` and `store`. Those that are set replace the settings.
struct MeasureOptions {
  std::string settings_file;
  std::string database;  // Of a daemon; empty for its default.
  MeasureSettings overrides{.store = ""};
  std::optional<FormFactor> form_factor;  // The one of this job, in a matrix.
  JobOptions job;
  bool is_batch = false;  // It measures what is deployed, and no commit.
  bool must_save = false;
};

// The checkout in the working directory, with its settings.
struct Project {
  explicit Project(MeasureOptions measure_options);

  // Returns the settings that `commit` has, or std::nullopt if it has no settings file.
  [[nodiscard]] std::optional<Settings> load_settings_at(const std::string& commit) const;

  // Logs `message`, except in a batch that runs unattended, since cron would mail it.
  void report_progress(std::string_view message) const;

  MeasureOptions options;
  Git git;
  std::optional<CiJob> ci_job = read_ci_job();
  bool is_in_ci = false;
  bool saves_results = false;
  std::filesystem::path settings_file;  // Empty if there is none.
  Settings settings;
  StoreLocation store;
};

}  // namespace tidemark
