#pragma once

// Where a job's attempts are evaluated and kept.

#include <filesystem>
#include <memory>
#include <string>

#include "commands/gate_result.h"
#include "measure/project.h"
#include "parsers/job_file.h"
#include "report/text.h"

namespace tidemark {

struct Attempt {
  JobFile job_file;                        // It has a manifest and a run. No rewrite rule has been applied.
  std::filesystem::path report_directory;  // The candidate's raw reports.
  bool is_base = false;
};

// What `tidemark gate` prints and returns.
struct GateOutput {
  ExitCode exit_code{};
  std::string text;
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // Loads what other jobs have saved since the backend was opened.
  virtual void refresh() {}

  // Adds an attempt, and saves it if the job saves its results. A failure to save is deferred to finish().
  virtual void submit(const Attempt& attempt) = 0;

  // Returns the verdict after the last attempt.
  virtual GateOutput gate(Style style) = 0;

  // Returns the JSON of `tidemark status`, over the whole history.
  virtual std::string load_status() = 0;

  // Throws an Error if an attempt of the base branch could not be saved.
  virtual void finish() {}
};

// `manifest` labels the job's attempts. Each throws an Error if the history cannot be fetched.
std::unique_ptr<Backend> open_store_backend(const Project& project, const Manifest& manifest, bool is_base);
std::unique_ptr<Backend> open_daemon_backend(const Project& project);
// Evaluates in a baseline snapshot, whose file has `content`, and saves nothing.
std::unique_ptr<Backend> open_snapshot_backend(const Project& project, std::string_view content);

// Evaluates a branch with the `settings` of its base commit, and saves nothing.
std::unique_ptr<Backend> open_base_settings_backend(const Project& project, const Manifest& manifest,
                                                    const Settings& settings);

// Selects the backend by the project's store.
std::unique_ptr<Backend> open_backend(const Project& project, const Manifest& manifest, bool is_base);

// Returns the verdict on `build` in a local database.
GateResult gate_local_build(const Project& project, Materializer& materializer, const Build& build);

}  // namespace tidemark
