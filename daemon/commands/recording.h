#pragma once

// Base builds in memory, from a database or from a history file, to be evaluated under other settings.

#include <deque>
#include <string>
#include <vector>

#include "evaluation/test_strategy.h"
#include "model/measurement.h"
#include "parsers/history_file.h"
#include "settings/series_rules.h"

namespace tidemark {

struct RecordedMeasurement {
  BuildId id{}, commit_id{};
  Time position_time;
  std::size_t series_count = 1;  // Of its build.
  Measurement measurement;
};

struct RecordedSeries {
  SeriesRules rules;
  History history{};
  bool is_from_file = false;
  std::deque<RecordedMeasurement> measurements;  // Oldest first.

  [[nodiscard]] const TestStrategy& select_strategy(const GateSettings& settings) const {
    return is_from_file ? get_value_strategy(settings) : get_strategy(settings);
  }
  [[nodiscard]] Build create_build(const RecordedMeasurement& recorded) const;
};

// Each index of the page becomes a scheduled build of one run, since nothing says that the values are commits. The
// builds' ids start after `last_id`.
RecordedSeries create_recording(const PageHistory& page, BuildId last_id, const GateSettings& settings);

// A history file has values rather than runs, and only the metrics that are to be gated, unless gate.metrics is set.
GateSettings adapt_to_history_file(GateSettings settings);

}  // namespace tidemark
