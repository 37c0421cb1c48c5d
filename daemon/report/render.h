#pragma once

// Renders each command's result in each format that the command offers.

#include <string>
#include <vector>

#include "commands/compare.h"
#include "commands/decide.h"
#include "commands/gate_result.h"
#include "commands/import.h"
#include "commands/overview.h"
#include "commands/prune.h"
#include "commands/replay.h"
#include "commands/sweep.h"
#include "report/text.h"

namespace tidemark {

struct IngestSummary {
  std::string directory;
  bool is_dry_run = false;
  std::map<ArtifactStatus, std::int64_t> files;
  IngestStatistics statistics;
};

// A file or site that a command wrote.
struct WriteResult {
  std::string path;
  std::int64_t file_count = 0, byte_count = 0;
};

std::string render(const GateResult& result, Style style);
std::string render(const IngestSummary& summary, Style style);
std::string render(const ImportResult& imported, Style style);
std::string render(const std::vector<BuildDiff>& all, Style style);
std::string render(const Overview& overview, Style style);
std::string render(const std::vector<BuildChange>& changes, Style style);
std::string render(const DecisionRequest& request, const DecisionResult& outcome, Style style);
std::string render(const Replay& replay, const std::vector<SweepCell>& sweep, Style style);
std::string render(const PruneResult& summary, Style style);
std::string render(const WriteResult& written, Style style);

// For the daemon's log.
std::string format_log_line(const GateResult& result);

// Returns the lines that a job's log needs when stdout is redirected.
std::vector<std::string> list_job_log_lines(const GateResult& result, Format format);

// Describes the files that could not be deleted, or returns "".
std::string describe_failures(const PruneResult& pruned);

}  // namespace tidemark
