#pragma once

// Selects and opens the drop directory.

#include <optional>
#include <string>

#include "ingest/ingest_job.h"

namespace tidemark {

// Returns the absolute path without symlinks, escaped as in the database. It need not exist.
std::string resolve_path(const std::string& path);

// Like resolve_path(), but throws an Error unless `path` is a directory.
std::string resolve_directory(const std::string& path);

// Returns the directory that was last watched, or else the first that was ingested twice, or else the first that was
// ingested.
std::optional<Root> load_drop_directory(storage::Database& db);

// Each opens `path` as a root, and saves it as the drop directory where load_drop_directory() says so. The drop
// directory keeps the --project that it was ingested with; otherwise its new builds would start a new history, and
// pass.
Root open_watched_directory(Materializer& materializer, const std::string& path);
Root open_ingested_directory(Materializer& materializer, const std::string& path, const LabelOverrides& overrides);

// Attaches `metadata` to the uploads in and below `directory` that have the root's overrides, including future ones.
void attach_job_metadata(Materializer& materializer, Root& root, const std::string& directory,
                         const JobMetadata& metadata);

// Adds the whole root to `job`. A quick scan also retries the files that were incomplete or rejected.
void add_whole_directory(storage::Database& db, const Root& root, IngestJob& job);

// Returns true if `root` has a new or changed file. Reads no file content and writes nothing.
bool has_unread_files(Materializer& materializer, const Root& root);

}  // namespace tidemark
