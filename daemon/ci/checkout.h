#pragma once

// Determines what a job is building, from command-line options, git, the CI system and the accept files.

#include <optional>
#include <string>

#include "ci/ci_job.h"
#include "ci/git.h"
#include "labeling/labeler.h"
#include "model/label.h"

namespace tidemark {

// The command-line options that describe a directory's runs.
struct JobOptions {
  LabelOverrides overrides;
  JobMetadata metadata;  // Only `ancestors` and `pages` are set.

  bool operator==(const JobOptions&) const = default;
};

enum class LocalChanges {
  ignored,           // For CI, where a job may modify tracked files as it builds.
  form_new_revision  // Outside CI, uncommitted edits are a branch build whose base is the checked-out commit.
};

// Returns the job that this process runs in, or std::nullopt outside a known CI system.
std::optional<CiJob> read_ci_job();

// Returns the labels of the working directory's checkout; `options` take precedence. The SHA and the branch are empty
// if no source has them. Throws an Error with the file and line of an invalid accept file.
Manifest describe_checkout(const JobOptions& options, const Labeler& labeler, LocalChanges local_changes);

// Returns the labels of the commit that `git` has checked out, as a build of the base branch `branch`.
Manifest describe_base_commit(const Git& git, const std::string& branch);

// Writes the build.json of `directory` and returns its content. Unrelated keys of an existing file are preserved.
Manifest write_manifest(const std::string& directory, const JobOptions& options, const AssignmentSettings& settings);

}  // namespace tidemark
