#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ci/checkout.h"
#include "commands/gate_result.h"
#include "measure/project.h"
#include "report/text.h"
#include "settings/settings.h"

namespace tidemark {

// The parsed command line. main.cpp defines the options of each command.
struct Arguments {
  std::string control_directory;
  std::string database;
  SettingsSource settings;
  Style style;
  std::vector<std::string> operands;
  LabelOverrides labels;
  std::vector<std::string> bases, pages;
  std::string history, reason, page, metric, before;
  std::string since = "7d", timeout = "10m";
  ExitCodePolicy exit_code_policy;
  MeasureOptions measure;
  std::optional<FormFactor> form_factor;
  std::string markdown_file, ci_host, store_action;
  bool dry_run = false, wait = false, undo = false, baseline = false, sweep = false, test = false;

  // Returns the labels with --base and --pages. Throws an Error if those are malformed.
  [[nodiscard]] JobOptions get_job_options() const;

  // Returns the first operand, or "".
  [[nodiscard]] std::string get_operand() const { return operands.empty() ? "" : operands.front(); }
};

ExitCode run_init_command(const Arguments& arguments);
ExitCode run_measure_command(const Arguments& arguments);
ExitCode run_bisect_command(const Arguments& arguments);
ExitCode run_store_command(const Arguments& arguments);
ExitCode run_watch_command(const Arguments& arguments);
ExitCode run_ingest_command(const Arguments& arguments);
ExitCode run_label_command(const Arguments& arguments);
ExitCode run_gate_command(const Arguments& arguments);
ExitCode run_exclude_command(const Arguments& arguments);
ExitCode run_accept_command(const Arguments& arguments);
ExitCode run_changes_command(const Arguments& arguments);
ExitCode run_compare_command(const Arguments& arguments);
ExitCode run_import_command(const Arguments& arguments);
ExitCode run_replay_command(const Arguments& arguments);
ExitCode run_status_command(const Arguments& arguments);
ExitCode run_export_command(const Arguments& arguments);
ExitCode run_report_command(const Arguments& arguments);
ExitCode run_prune_command(const Arguments& arguments);
ExitCode run_hook_command(const Arguments& arguments);

}  // namespace tidemark
