#pragma once

// What the evaluation of a build writes: its verdict, values and checks, and the changes that ended at it.

#include <optional>
#include <string>
#include <vector>

#include "evaluation/build_evaluation.h"
#include "model/cause.h"
#include "storage/database.h"
#include "storage/measurements.h"

namespace tidemark::storage {

// Why a check is no ordinary pass.
struct Explanation {
  std::string reason;
  CheckDiagnostics diagnostics;
};

// One for each check of a series; std::nullopt where there is nothing to explain.
using Explanations = std::vector<std::optional<Explanation>>;

// Writes the entry, values and checks of one series, unless they are stored as they are. `evaluation` is null for a
// series that is excluded or ignored. Returns whether a later evaluation could read a difference.
bool save_series_result(Database& db, const Build& build, const SeriesMeasurement& measured,
                        std::int64_t measurement_digest, const SeriesEvaluation* evaluation,
                        const Explanations& explanations);

// Deletes the values, checks and ended changes of `only`, or of all series of the build.
void delete_series_results(Database& db, BuildId build_id, const SeriesFilter& only);

void save_change(Database& db, SeriesId series, History history, const Change& change);

struct StoredVerdict {
  Verdict verdict;
  std::int64_t context_hash = 0;
};

std::optional<StoredVerdict> find_stored_verdict(Database& db, BuildId build_id);

// Returns whether the verdict or the state differs from the stored one.
bool save_verdict(Database& db, const Build& build, const BuildEvaluation& evaluation);
void delete_verdict(Database& db, BuildId build_id);

// A base history after one of its builds.
struct HistoryHead {
  SortKey position;  // Empty before the first build.
  Verdict verdict;
  BaseState state;
};

// After the last evaluated build before `position`.
std::optional<HistoryHead> find_head_before(Database& db, const HistoryId& history, const SortKey& position);
SortKey find_head_position_before(Database& db, const HistoryId& history, const SortKey& position);

// As it stood after that attempt. A baseline snapshot has none for a build from before its origin.
std::optional<Verdict> find_attempt_verdict(Database& db, BuildId build);

// The one that the build shares with the other attempts of its group.
Verdict load_group_verdict(Database& db, BuildId build);
Status load_group_status(Database& db, BuildId build);

}  // namespace tidemark::storage
