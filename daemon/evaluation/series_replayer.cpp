#include "evaluation/series_replayer.h"

#include <algorithm>
#include <array>

#include "evaluation/ancestry.h"
#include "evaluation/attempts.h"
#include "evaluation/series_evaluation.h"

namespace tidemark {
namespace {

// Nobody is there to say that a much lighter page is not empty.
const std::array<Waiver, 1> k_replay_waivers{{{.kind = WaiverKind::empty_page}}};

}  // namespace

const SeriesEvaluation& SeriesReplayer::add_build(const Build& build, const Measurement& measurement,
                                                  std::size_t series_count) {
  const HistoryEntry* previous = ancestors_.empty() ? nullptr : ancestors_.front();
  const bool is_retry = previous != nullptr && is_retry_on_base(*previous, build);
  if (is_retry) ancestors_.erase(ancestors_.begin());
  const Lookback lookback(build.history, settings_);
  ancestors_.resize(count_within_lookback(ancestors_, lookback));

  const SeriesInput input{.build = build,
                          .measurement = measurement,
                          .rules = rules_,
                          .strategy = strategy_,
                          .rejection_z = compute_check_rejection_z(series_count, settings_),
                          .ancestors = ancestors_,
                          .earlier_attempt = is_retry ? previous : nullptr,
                          .previous_entry = previous,
                          .file_waivers = {std::from_range, k_replay_waivers}};
  evaluations_.push_back(evaluate_series(input, settings_));
  ancestors_.insert(ancestors_.begin(), &evaluations_.back().entry);
  // Retries leave evaluations between the ancestors, so those are released only from the oldest one on.
  if (evaluations_.size() > 2 * lookback.get_max_entry_count()) {
    const auto is_oldest = [&](const SeriesEvaluation& evaluation) { return &evaluation.entry == ancestors_.back(); };
    if (const auto oldest = std::ranges::find_if(evaluations_, is_oldest); oldest != evaluations_.end())
      evaluations_.erase(evaluations_.begin(), oldest);
  }
  return evaluations_.back();
}

SeriesEvaluation SeriesReplayer::test_branch(const Measurement& measurement, const TestStrategy& strategy,
                                             std::size_t series_count, const HistoryEntry* earlier_attempt) const {
  const Build build{.history = History::branch};
  return evaluate_series({.build = build,
                          .measurement = measurement,
                          .rules = rules_,
                          .strategy = strategy,
                          .rejection_z = compute_check_rejection_z(series_count, settings_),
                          .ancestors = ancestors_,
                          .earlier_attempt = earlier_attempt,
                          .file_waivers = {std::from_range, k_replay_waivers}},
                         settings_);
}

SeriesReplayer SeriesReplayer::fork() const {
  SeriesReplayer copy(settings_, rules_, strategy_);
  copy.ancestors_ = ancestors_;
  return copy;
}

}  // namespace tidemark
