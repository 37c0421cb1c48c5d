#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ci/checkout.h"
#include "commands/ingest_synchronizer.h"

namespace tidemark {

// The operand of `gate`: a commit, a build, a path in the drop directory, or a directory elsewhere.
class GateTarget {
 public:
  GateTarget(Materializer& materializer, std::string text, JobOptions options, const std::string& control_directory);

  // Ingests the files that can affect the target. Returns an error if that is not possible.
  std::optional<QueryError> synchronize(IngestSynchronizer& synchronizer, RequestType request) const;

  // Returns no builds if none has arrived.
  [[nodiscard]] ProjectBuilds load_builds() const;

  [[nodiscard]] GateResult create_missing_result() const;

 private:
  void set_control_directory(const std::string& directory);
  [[nodiscard]] std::vector<storage::Upload> list_uploads() const;
  void read_control_runs(IngestSynchronizer& synchronizer) const;
  [[nodiscard]] JobOptions resolve_external_options(const std::string& directory, JobOptions options) const;
  [[nodiscard]] std::string get_sync_scope() const;
  [[nodiscard]] ProjectBuilds load_directory_builds() const;

  Materializer& materializer_;
  std::string text_;
  std::string control_path_;
  LabelOverrides overrides_;
  std::optional<Root> root_;  // Set if the target is a directory.
  std::string directory_;     // Relative to `root_`.
};

}  // namespace tidemark
