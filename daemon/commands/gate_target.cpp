#include "commands/gate_target.h"

#include <algorithm>
#include <filesystem>

#include "commands/build_lookup.h"
#include "ingest/directory_labeler.h"
#include "materialize/upload_labeler.h"
#include "model/commit.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

// Changes only with the directory's reports, so that gating twice makes one build, and measuring again another.
std::string compute_directory_fingerprint(const std::string& directory) {
  std::uint64_t sum = 0;
  using std::filesystem::directory_options;
  std::filesystem::recursive_directory_iterator entry(unescape_bytes(directory),
                                                      directory_options::skip_permission_denied);
  for (; entry != decltype(entry)(); ++entry) {
    const std::string name = entry->path().filename();
    if (!is_candidate_directory(name)) entry.disable_recursion_pending();
    if (is_candidate_file(name)) sum += static_cast<std::uint64_t>(compute_stat_hash(entry->path(), name));
  }
  return fmt::format("gate-{:08x}", static_cast<std::uint32_t>(Hash::compute(sum)));
}

// An operand that is a valid SHA is a commit, unless it is written as a path.
bool is_directory_operand(const std::string& operand) {
  std::error_code absent;
  return operand.contains("/") || operand.starts_with('.') ||
         (!is_sha(operand) && std::filesystem::is_directory(operand, absent));
}

}  // namespace

GateTarget::GateTarget(Materializer& materializer, std::string text, JobOptions options,
                       const std::string& control_directory)
    : materializer_(materializer), text_(std::move(text)), overrides_(options.overrides) {
  if (!control_directory.empty()) set_control_directory(control_directory);
  if (!is_directory_operand(text_)) {
    if (!overrides_.sha.empty() || !overrides_.id.empty() || options.metadata != JobMetadata()) {
      throw Error("--sha, --id, --base and --pages require a directory argument, but BUILD is '{}'", text_);
    }
    return;
  }
  const auto drop = load_drop_directory(materializer.get_db());
  // A path in the drop directory need not exist yet.
  const std::string directory = resolve_path(text_);
  if (drop && is_within(directory, drop->path)) {
    root_ = drop;
    directory_ = directory.substr(std::min(directory.size(), drop->path.size() + 1));
    if (overrides_ != LabelOverrides() && materializer.get_db().is_writable()) root_->overrides = overrides_;
    if (options.metadata != JobMetadata()) {
      if (!materializer.get_db().is_writable())
        throw Error("this user may only read the database; put --base and --pages into build.json");
      attach_job_metadata(materializer, *root_, directory_, options.metadata);
    }
    return;
  }
  if (!materializer.get_db().is_writable()) {
    throw Error(
        "cannot store {} in {}, which this user may only read; upload it to the drop directory, or gate it against "
        "a copy from `tidemark export --baseline`",
        text_, materializer.get_db().get_path());
  }
  const std::string existing = resolve_directory(text_);
  options = resolve_external_options(existing, std::move(options));
  if (options.overrides.id.empty()) options.overrides.id = compute_directory_fingerprint(existing);
  root_ = open_root(materializer, existing, options.overrides);
  attach_job_metadata(materializer, *root_, "", options.metadata);
}

void GateTarget::set_control_directory(const std::string& directory) {
  if (!is_directory_operand(text_)) throw Error("--control requires a directory argument, but BUILD is '{}'", text_);
  if (!materializer_.get_db().is_writable())
    throw Error("--control cannot store runs in {}, which this user may only read", materializer_.get_db().get_path());
  control_path_ = resolve_directory(directory);
  const std::string candidate_path = resolve_path(text_);
  if (is_within(control_path_, candidate_path) || is_within(candidate_path, control_path_))
    throw Error("--control {} overlaps {}; put the base commit's runs into a directory beside it", directory, text_);
  if (const auto drop = load_drop_directory(materializer_.get_db());
      drop && (is_within(control_path_, drop->path) || is_within(drop->path, control_path_)))
    throw Error("--control {} overlaps the drop directory {}, whose runs are builds; move it out", directory,
                drop->path);
}

std::vector<storage::Upload> GateTarget::list_uploads() const {
  auto uploads = storage::load_uploads_within(materializer_.get_db(), root_->id, directory_);
  std::erase_if(uploads, [&](const storage::Upload& upload) {
    return upload.is_control || upload.last_run < upload.first_run ||
           (root_->overrides.ignore_path && upload.overrides != root_->overrides);
  });
  return uploads;
}

void GateTarget::read_control_runs(IngestSynchronizer& synchronizer) const {
  const auto uploads = list_uploads();
  if (uploads.empty()) return;
  const storage::Upload& candidate = *std::ranges::max_element(uploads, {}, &storage::Upload::last_run);
  Root root = open_root(materializer_, control_path_, candidate.overrides);
  root.candidate_upload = candidate;
  synchronizer.sync_directory(root, "");
}

JobOptions GateTarget::resolve_external_options(const std::string& directory, JobOptions options) const {
  LabelOverrides& overrides = options.overrides;
  overrides.ignore_path = true;
  const Manifest manifest = read_manifest_file(directory).value_or(Manifest());
  // If the database has only one project, it is the default.
  const auto projects = storage::list_projects(materializer_.get_db());
  if (overrides.project.empty() && manifest.project.empty() && projects.size() == 1 &&
      projects[0] != k_default_project) {
    overrides.project = projects[0];
  }

  // The base that the directory's build.json names takes precedence over git's.
  JobOptions checkout_options = options;
  checkout_options.metadata = override_job_metadata({.ancestors = manifest.metadata.ancestors}, options.metadata);
  const Manifest found = describe_checkout(checkout_options, Labeler(materializer_.get_settings().assignment),
                                           LocalChanges::form_new_revision);
  // A directory that is labeled with another commit is unrelated to this checkout.
  if (overrides.sha.empty() && manifest.sha && !is_same_commit(to_lower_case(*manifest.sha), found.sha.value_or("")))
    return options;
  if (overrides.sha.empty()) overrides.sha = found.sha.value_or("");
  if (overrides.branch.empty() && manifest.branch.empty()) overrides.branch = found.branch;
  options.metadata = found.metadata;
  return options;
}

std::string GateTarget::get_sync_scope() const {
  if (root_) return root_->overrides.ignore_path ? "" : directory_ + "/";
  if (is_sha(trim(text_))) return to_lower_case(trim(text_));
  const auto named = load_builds();
  return named.empty() ? "" : named.begin()->second.back().sha.value_or("");
}

std::optional<QueryError> GateTarget::synchronize(IngestSynchronizer& synchronizer, RequestType request) const {
  const bool is_outside = root_ && root_->overrides.ignore_path;
  const bool has_own_labels = root_ && (root_->metadata != storage::ManifestId::none ||
                                        (root_->overrides == overrides_ && overrides_ != LabelOverrides()));
  // Read with the command-line labels first, before a scan stores the same files without them.
  if (has_own_labels && !is_outside) synchronizer.sync_directory(*root_, directory_);
  auto query_error = synchronizer.sync_drop_directory(request, get_sync_scope());
  if (is_outside) synchronizer.sync_directory(*root_, directory_);
  if (!control_path_.empty()) read_control_runs(synchronizer);
  return query_error;
}

ProjectBuilds GateTarget::load_directory_builds() const {
  storage::Database& db = materializer_.get_db();
  const auto uploads = list_uploads();
  if (uploads.empty()) return {};
  const auto last = std::ranges::max_element(uploads, {}, &storage::Upload::last_run);
  const auto build = storage::find_build(db, storage::find_build_of_run(db, last->last_run));
  if (!build) return {};

  // A directory may be reused for successive builds, but sibling directories that are not shards are ambiguous.
  UploadLabeler upload_labeler(db, materializer_.get_settings().assignment);
  const LabeledUpload& chosen = upload_labeler.get_labeled_upload(last->id);
  std::map<std::string_view, storage::UploadId> latest_of_directory;
  for (const auto& upload : uploads) latest_of_directory[upload.directory] = upload.id;
  ProjectBuilds projects = {{build->project, load_attempts(db, *build)}};
  for (const auto& [directory, id] : latest_of_directory) {
    const LabeledUpload& other = upload_labeler.get_labeled_upload(id);
    if (other.label.sha && other.label.sha == chosen.label.sha && !projects.contains(other.label.project)) {
      const auto other_build = storage::find_build(db, storage::find_build_of_run(db, other.upload.last_run));
      if (other_build) projects[other_build->project] = load_attempts(db, *other_build);
    }
    const bool is_shard =
        other.label_key == chosen.label_key || (other.label.sha && other.label.sha == chosen.label.sha);
    if (!is_shard && !other.is_deferred() &&
        (other.upload.manifest == storage::ManifestId::none || root_->overrides.ignore_path)) {
      throw Error("{} holds several builds, such as {} and {}; name the directory or commit of one", text_,
                  join_path(".", directory), join_path(".", last->directory));
    }
  }
  return projects;
}

ProjectBuilds GateTarget::load_builds() const {
  if (root_) return load_directory_builds();
  return select_deciding_builds(
      find_matching_builds(materializer_.get_db(), {text_, overrides_.branch, overrides_.project}));
}

GateResult GateTarget::create_missing_result() const {
  if (root_)
    return create_missing_build_result(materializer_, join_path(root_->path, directory_), errors::EmptyDirectory());
  const bool is_filtered = !overrides_.branch.empty() || !overrides_.project.empty();
  return create_missing_build_result(
      materializer_, text_,
      errors::NoBuild{load_drop_directory(materializer_.get_db()).value_or(Root()).path, is_filtered});
}

}  // namespace tidemark
