#pragma once

// The actions of `tidemark store`. They concern one project.

#include <string>
#include <vector>

#include "materialize/materializer.h"
#include "measure/project.h"

namespace tidemark {

// Returns the names of the job files, oldest first.
std::vector<std::string> list_job_files(const Project& project);

// Removes the job files that `operand` names, by a commit or by a file name, and all snapshots. Returns their names.
std::vector<std::string> remove_job_files(const Project& project, const std::string& operand);

// Adds the base attempts to a database. A new one gets the project's settings.
// Returns the names of those that are valid.
std::vector<std::string> download_job_files(const Project& project, Materializer& materializer);

// Adds the base builds of a database, of every project, to the store. Returns the names of their files.
std::vector<std::string> upload_job_files(const Project& project, Materializer& materializer);

}  // namespace tidemark
