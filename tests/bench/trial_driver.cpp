// Runs the trials of fit_parameters.py in memory. It reads them from stdin as floats, and prints a line for each.

#include <fmt/format.h>

#include <cstdio>
#include <deque>
#include <iostream>
#include <vector>

#include "evaluation/series_evaluation.h"
#include "evaluation/series_replayer.h"
#include "evaluation/test_strategy.h"

namespace tidemark {
namespace {

float read_number() {
  float number = 0;
  std::cin.read(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

template <class Read>
auto read_list(const Read& read_element) {
  std::vector<decltype(read_element())> elements(static_cast<std::size_t>(read_number()));
  std::ranges::generate(elements, read_element);
  return elements;
}

CleanRun read_run() {
  CleanRun run;
  for (const Metric metric : {Metric::lcp, Metric::fcp, Metric::tbt, Metric::speed_index, Metric::cls, Metric::bytes})
    run.metrics[metric] = read_number();
  std::ranges::generate(run.work, read_number);
  run.benchmark_index = read_number();
  return run;
}

Measurement read_measurement() { return {.runs = read_list(read_run), .control_runs = read_list(read_run)}; }

struct TrialPage {
  std::vector<Measurement> history, attempts;
};

TrialPage read_page() { return {.history = read_list(read_measurement), .attempts = read_list(read_measurement)}; }

// The first of `pages` is the one that the scenario changes.
void run_trial(const std::vector<TrialPage>& pages, const GateSettings& settings) {
  const SeriesRules rules;
  std::deque<SeriesReplayer> replayers;
  for (const TrialPage& page : pages) {
    SeriesReplayer& replayer = replayers.emplace_back(settings, rules, get_strategy(settings));
    for (int index = 1; const Measurement& measurement : page.history) {
      const BuildId id{index++};
      const Time time{std::chrono::hours(index)};
      replayer.add_build({.id = id, .history = History::commits, .first_attempt_id = id, .position_time = time},
                         measurement, pages.size());
    }
  }
  std::vector<HistoryEntry> entries(pages.size());
  Status status = Status::suspect;
  int repeat_count = 0;
  for (std::size_t attempt = 0; attempt < pages.front().attempts.size() && status == Status::suspect; ++attempt) {
    for (std::size_t index = 0; index < pages.size(); ++index) {
      if (attempt > 0 && !entries[index].is_suspect) continue;
      repeat_count += attempt > 0 ? 1 : 0;
      entries[index] = replayers[index]
                           .test_branch(pages[index].attempts[attempt], get_strategy(settings), pages.size(),
                                        attempt > 0 ? &entries[index] : nullptr)
                           .entry;
    }
    status = std::ranges::min_element(entries, {}, &HistoryEntry::status)->status;
  }
  const int undecided_code = status <= Status::suspect ? 3 : 0;
  fmt::print("{} {:d} {}\n", status == Status::fail ? 1 : undecided_code, entries.front().status == Status::fail,
             repeat_count);
}

}  // namespace
}  // namespace tidemark

int main() {
  std::ios::sync_with_stdio(false);
  tidemark::GateSettings settings;
  settings.update_tracked_metrics();
  while (std::cin.peek() != EOF) tidemark::run_trial(tidemark::read_list(tidemark::read_page), settings);
}
