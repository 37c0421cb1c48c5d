#pragma once

// Evaluates a history under other settings, without modifying the database.

#include <string>
#include <vector>

#include "commands/false_alarms.h"
#include "commands/recording.h"
#include "evaluation/sensitivity.h"
#include "materialize/materializer.h"
#include "model/check.h"
#include "parsers/history_file.h"
#include "storage/builds.h"

namespace tidemark {

struct ReplayedValue {
  std::optional<double> value;
  Status status{};
};

struct ReplayedPage {
  std::string page;
  PerMetric<std::vector<ReplayedValue>> checks;
  PerMetric<std::optional<Sensitivity>> sensitivity;
};

struct ChangedVerdict {
  Build build;
  Status stored{}, replayed{};
};

struct Replay {
  std::vector<ReplayedPage> pages;
  std::map<Status, std::int64_t> verdicts;  // In a history file, the values of a page at one index are a build.
  std::vector<ChangedVerdict> changed;      // Only for a database.
  FalseAlarms false_alarms;
  std::vector<RecordedSeries> recording;  // The base builds, without budgets.
};

// `settings` are from adapt_to_history_file().
Replay replay_history(const std::vector<PageHistory>& history, const GateSettings& settings);

// The recording is empty unless `keeps_recording`, and then has the last 1,000 builds of each series.
Replay replay_database(const Materializer& materializer, const SettingsSource& source, bool keeps_recording);

}  // namespace tidemark
