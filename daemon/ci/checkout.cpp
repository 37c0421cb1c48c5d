#include "ci/checkout.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <vector>

#include "ci/ci_job.h"
#include "ci/git.h"
#include "model/commit.h"
#include "parsers/json.h"
#include "parsers/manifest.h"
#include "settings/accept_file.h"
#include "util/environment.h"
#include "util/error.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {
namespace {

namespace fs = std::filesystem;

// Reads the accept files from the working directory up to the repository root. Returns their directories, relative to
// that root.
std::vector<std::string> read_accept_files(const Git& git, JobMetadata& metadata) {
  std::vector<std::string> directories;
  for (const fs::path& ancestor_directory : list_directories_up_to(git.get_directory(), git.get_root())) {
    const fs::path directory = ancestor_directory / k_accept_directory;
    std::error_code absent;
    if (fs::is_directory(directory, absent)) directories.push_back(directory.lexically_relative(git.get_root()));
    for (const auto& entry : fs::directory_iterator(directory, absent)) {
      const std::string name = escape_bytes(entry.path().filename().string());
      const std::string path = entry.path().lexically_relative(git.get_directory());
      if (name.starts_with('.') || name.ends_with('~') || to_lower_case(name).starts_with("readme")) continue;
      if (!to_lower_case(name).ends_with(".toml") || !entry.is_regular_file()) {
        throw Error("{} would not count: an accept file is named NAME.toml, and lies in {} itself", path,
                    k_accept_directory);
      }
      if (entry.file_size() > k_max_accept_file_bytes)
        throw Error("{} is over {} bytes long", path, k_max_accept_file_bytes);
      const std::string text = read_file(entry.path());
      parse_accept_file(text, path);
      if (!metadata.accept_files.emplace(name, strip_bom(text)).second)
        throw Error("{}: another accept file has its name", path);
    }
  }
  return directories;
}

// Omits each file that every ancestor has, because it cannot apply to this build.
void add_accept_files(const Git& git, JobMetadata& metadata) {
  const auto directories = read_accept_files(git, metadata);
  if (metadata.accept_files.empty() || metadata.ancestors.empty()) return;
  const auto ancestor_files = git.list_files(metadata.ancestors, directories);
  if (ancestor_files.size() == metadata.ancestors.size()) {
    std::erase_if(metadata.accept_files, [&](const auto& file) {
      return std::ranges::all_of(ancestor_files,
                                 [&](const auto& commit) { return commit.second.contains(file.first); });
    });
  }
  if (metadata.accept_files.empty()) return;
  for (const auto& [sha, names] : ancestor_files) {
    auto& absent_files_by_ancestor = metadata.absent_files_by_ancestor[sha];
    for (const auto& file : metadata.accept_files) {
      if (!names.contains(file.first)) absent_files_by_ancestor.push_back(file.first);
    }
  }
}

bool is_merge_of(const Git& git, const std::string& commit, const std::string& head) {
  if (!is_sha(head) || !is_sha(commit)) return false;
  const auto parents = git.list_parents(commit);
  return parents.size() > 1 &&
         std::ranges::any_of(parents, [&](auto& parent) { return is_same_commit(parent, to_lower_case(head)); });
}

struct CheckedOutCommit {
  std::string commit;
  bool is_on_base = false;   // `commit` is on a base branch.
  bool has_changes = false;  // The working tree has uncommitted changes, so the measured code is a child of `commit`.
  bool is_merge = false;     // `commit` merges a pull request into its target, which is the first parent.
};

// Returns the base commit and its first-parent ancestors, nearest first. `job_ancestors` are the CI system's.
std::vector<std::string> list_base_commits(const Git& git, const CheckedOutCommit& checked_out,
                                           const std::string& target, const std::vector<std::string>& job_ancestors) {
  const std::string merge_base =
      checked_out.is_on_base ? checked_out.commit : git.find_merge_base(checked_out.commit, target);
  std::vector<std::string> commits;
  // In a shallow clone, only the CI system knows where the branch's own commits end.
  if (merge_base.empty() && !checked_out.is_merge)
    commits.append_range(job_ancestors | std::views::transform(to_lower_case));
  const std::string& start = merge_base.empty() ? checked_out.commit : merge_base;
  if (start != checked_out.commit || checked_out.has_changes) commits.push_back(start);
  commits.append_range(git.list_first_parents(start));
  commits.append_range(job_ancestors | std::views::transform(to_lower_case));
  return commits;
}

void remove_duplicates(std::vector<std::string>& ancestors, const std::string& own) {
  std::set<std::string> seen;
  std::erase_if(ancestors,
                [&](const std::string& sha) { return is_same_commit(sha, own) || !seen.insert(sha).second; });
}

}  // namespace

std::optional<CiJob> read_ci_job() {
  const std::string path = get_environment_variable("GITHUB_EVENT_PATH");
  std::error_code absent;
  return detect_ci_job([](const char* name) { return escape_bytes(trim(get_environment_variable(name))); },
                       fs::is_regular_file(path, absent) ? read_file(path) : "");
}

Manifest describe_checkout(const JobOptions& options, const Labeler& labeler, LocalChanges local_changes) {
  const Git git;
  const auto found_job = read_ci_job();
  const CiJob job = found_job.value_or(CiJob());
  const LabelOverrides& overrides = options.overrides;

  // A pull request is often built as a temporary merge commit. Its build is labeled with the head commit instead.
  const std::string checked_out = git.get_head().empty() ? to_lower_case(job.sha) : git.get_head();
  const bool is_job_commit = !job.sha.empty() && is_same_commit(checked_out, to_lower_case(job.sha));
  const bool is_merge = !job.head.empty() && (is_job_commit || is_merge_of(git, checked_out, job.head));
  std::string sha = overrides.sha;
  if (sha.empty()) sha = is_merge ? to_lower_case(job.head) : checked_out;
  const bool is_checked_out = is_same_commit(sha, checked_out) ||
                              (is_merge && is_same_commit(sha, to_lower_case(job.head))) ||
                              is_merge_of(git, git.get_head(), sha);

  Manifest manifest{.branch = overrides.branch,
                    .project = overrides.project,
                    .id = overrides.id.empty() ? job.id : overrides.id,
                    .url = job.url,
                    .metadata = options.metadata};
  JobMetadata& metadata = manifest.metadata;
  if (overrides.branch.empty()) {
    // A job of the base branch may have checked out another commit.
    const bool is_other_checkout = !found_job || (job.may_be_base && !job.sha.empty() && !is_job_commit);
    const std::string local = is_other_checkout || job.branch.empty() ? normalize_branch(git.get_branch()) : "";
    manifest.branch = local.empty() ? job.branch : local;
    metadata.never_base = (found_job && !job.may_be_base) || (is_other_checkout && local.empty());
  }
  const bool has_changes =
      local_changes == LocalChanges::form_new_revision && !found_job && overrides.sha.empty() && git.has_changes();
  if (metadata.ancestors.empty() && is_sha(sha)) {
    const bool is_on_base = !metadata.never_base && labeler.is_base(manifest.branch);
    metadata.ancestors =
        list_base_commits(git,
                          {.commit = is_checked_out ? checked_out : sha,
                           .is_on_base = is_on_base,
                           .has_changes = has_changes,
                           .is_merge = is_merge},
                          job.target.empty() ? job.default_branch : job.target,
                          is_job_commit && is_checked_out ? job.ancestors : std::vector<std::string>());
  }
  if (has_changes) {
    sha.clear();
    metadata.never_base = overrides.branch.empty();
  }
  if (metadata.never_base) manifest.branch = labeler.get_non_base_name(manifest.branch);
  if (!sha.empty()) manifest.sha = sha;
  remove_duplicates(metadata.ancestors, sha);
  add_accept_files(git, metadata);
  return manifest;
}

Manifest describe_base_commit(const Git& git, const std::string& branch) {
  Manifest manifest{.sha = git.get_head(), .branch = branch};
  manifest.metadata.ancestors = git.list_first_parents(git.get_head());
  add_accept_files(git, manifest.metadata);
  return manifest;
}

Manifest write_manifest(const std::string& directory, const JobOptions& options, const AssignmentSettings& settings) {
  Manifest manifest = describe_checkout(options, Labeler(settings), LocalChanges::ignored);
  if (!has_commit(manifest)) throw Error("cannot tell the commit; run this in the checkout, or pass --sha");
  if (manifest.branch.empty()) throw Error("cannot tell the branch, since none is checked out; pass --branch");

  const fs::path path = fs::path(unescape_bytes(directory)) / k_manifest_name;
  auto json = nlohmann::ordered_json::object();
  if (fs::exists(path)) json = nlohmann::ordered_json::parse(strip_bom(read_file(path)), nullptr, false);
  if (!json.is_object()) throw Error("{} is no JSON object, and was left as it is; delete it first", path.string());
  // Fields that describe another commit are removed.
  if (json.contains("sha") && json["sha"] != *manifest.sha) {
    for (const char* key : {"id", "url", "time", "pages"}) json.erase(key);
  }
  for (const char* key : {"base", "accept", "accept_lacking", "never_base"}) json.erase(key);
  json.update(nlohmann::ordered_json::parse(serialize_manifest(manifest)));
  replace_file(path, json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n",
               ReadPermissions::load(path.parent_path()));
  return manifest;
}

}  // namespace tidemark
