#pragma once

// Which of a build's accept files count, and what they allow each series.

#include <map>
#include <string>
#include <vector>

#include "evaluation/build_input.h"
#include "model/accept_file.h"

namespace tidemark {

class AcceptFiles {
 public:
  explicit AcceptFiles(const BuildInput& input);

  // The names of the build's files that its base commit lacks.
  [[nodiscard]] std::vector<std::string> list_new_names() const;
  [[nodiscard]] const std::vector<BadFile>& get_bad_files() const { return bad_files_; }

  // What a base build adds to the registry of its history.
  [[nodiscard]] const std::vector<AcceptFileArrival>& get_arrivals() const { return arrivals_; }

  // Returns what the build's new files allow the series, and those that reached the base branch after `last_used`.
  std::vector<Waiver> collect_waivers(const Series& series, ArrivalKey last_used);

  // Returns the one of `candidates` that a new file renames to `series`, or SeriesId::none.
  [[nodiscard]] SeriesId find_renamed_series(const Series& series, std::span<const SeriesId> candidates) const;

 private:
  void add_file(const std::string& name, const std::string& text);
  void append_waivers(const AcceptFile& file, const Series& series, std::vector<Waiver>& waivers) const;

  struct NewFile {
    std::string name;
    AcceptFile content;
    bool has_arrived = false;  // With an earlier attempt of this base commit.
  };

  const BuildInput& input_;
  std::vector<NewFile> new_files_;
  std::vector<AcceptFileArrival> arrivals_;
  std::vector<BadFile> bad_files_;
  std::map<std::int64_t, AcceptFile> parsed_files_;  // Of the base branch, by content hash.
};

}  // namespace tidemark
