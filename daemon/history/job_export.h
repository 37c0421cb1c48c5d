#pragma once

#include <functional>

#include "parsers/job_file.h"
#include "settings/settings.h"
#include "storage/database.h"

namespace tidemark {

// Applies `rewrites` to every run, so that the file holds nothing that they remove.
void rewrite_job_file(JobFile& job_file, std::span<const Rewrite> rewrites);

// Calls `visit` with a job file for each base build in `db`. Duplicates and excluded runs are omitted.
void export_job_files(storage::Database& db, const std::function<void(JobFile)>& visit);

}  // namespace tidemark
