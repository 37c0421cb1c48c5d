#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "materialize/materializer.h"
#include "parsers/artifact.h"
#include "storage/artifacts.h"
#include "storage/runs.h"
#include "storage/uploads.h"

namespace tidemark {

// A directory that is ingested, and the command-line labels for its files.
struct Root {
  storage::RootId id{};
  std::string path;
  LabelOverrides overrides;
  storage::ManifestId metadata{};
  std::optional<storage::Upload> candidate_upload;  // Set for control runs, which join its build.

  // Returns 0 without overrides. A file that was read with different overrides is read again, except by a scan that has
  // none.
  [[nodiscard]] std::int64_t compute_overrides_hash() const;
  [[nodiscard]] bool has_read(std::int64_t stored_stat_hash, std::int64_t stored_overrides_hash,
                              std::int64_t stat_hash) const {
    return stat_hash != 0 && stored_stat_hash == stat_hash &&
           (overrides == LabelOverrides() || stored_overrides_hash == compute_overrides_hash());
  }
};

// Adds `path` to the database if it is new.
Root open_root(Materializer& materializer, const std::string& path, const LabelOverrides& overrides);

// A parsed file. With a `stat_hash` of 0, the next scan reads it again.
struct ParsedFile {
  std::string directory, name;
  std::int64_t stat_hash = 0;
  ArtifactContents contents;
};

// Stores the results of a scan as facts, within one transaction. Call finish() before the commit.
class Recorder {
 public:
  Recorder(Materializer& materializer, const Root& root);

  // Returns false if the file is already stored. `compute_current_hash` is called to detect that another scan has
  // stored a later version.
  bool add_file(const ParsedFile& parsed_file, const std::function<std::int64_t()>& compute_current_hash);
  void remove_file(const std::string& directory, const std::string& name);
  void remove_directory(const std::string& directory);
  void save_directory_hash(const std::string& directory, std::int64_t stat_hash);
  void finish();

 private:
  storage::DirectoryId get_directory_id(const std::string& path);
  storage::UploadId get_upload_id(const std::string& directory, bool is_control);
  void close_upload();
  void retract_artifact(storage::DirectoryId directory, const storage::Artifact& artifact);
  void add_content(const ArtifactContent& content, const std::string& directory, storage::ArtifactId artifact,
                   bool may_repeat);

  storage::Database& db_;
  const Settings& settings_;
  const Root& root_;
  Time now_;
  RunNumber last_run_;
  storage::RunWriter runs_;
  // Files arrive grouped by directory, so the latest directory and upload are cached.
  std::optional<std::pair<std::string, storage::DirectoryId>> directory_;
  std::optional<storage::Upload> upload_;
};

}  // namespace tidemark
