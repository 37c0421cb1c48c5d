#pragma once

// Adds one attempt to the verdict on its commit.

#include <optional>
#include <vector>

#include "evaluation/accept_files.h"
#include "evaluation/series_input.h"

namespace tidemark {

class VerdictBuilder {
 public:
  // `earlier` is the verdict on the same commit after the attempt before this one, or null.
  VerdictBuilder(const BuildInput& input, const AcceptFiles& files, const Verdict* earlier);

  // The distinct series of the commit's attempts so far.
  [[nodiscard]] std::size_t count_series() const;

  // Takes the result of each of the input's measurements; std::nullopt where that is excluded or ignored.
  void add_series(std::span<const std::optional<SeriesEvaluation>> evaluations);

  [[nodiscard]] const Verdict& get_verdict() const { return verdict_; }

  // Whether the build has a run that counts for or against some series.
  [[nodiscard]] bool has_runs() const { return has_runs_; }

  // Whether the commit's jobs were to measure the series.
  [[nodiscard]] bool is_intended(SeriesId series) const;

  // `missing` are the expected series that it lacks, and `removed` those that are gone on purpose.
  Verdict finish(bool has_base_series, std::vector<SeriesId> missing, std::span<const SeriesId> removed);

 private:
  [[nodiscard]] bool measures_again() const;
  [[nodiscard]] bool adds_nothing() const;
  [[nodiscard]] bool joins_attempt_group() const;
  void find_unmeasured_pages(std::span<const SeriesId> missing, std::span<const SeriesId> removed);
  void find_errors(bool has_base_series, std::vector<SeriesId> missing, std::span<const SeriesId> removed);

  const BuildInput& input_;
  const AcceptFiles& files_;
  const Verdict* earlier_;
  Verdict verdict_;
  bool has_runs_ = false;
};

}  // namespace tidemark
