#include "labeling/labeler.h"

#include <re2/re2.h>

#include <algorithm>

#include "model/commit.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

constexpr std::size_t k_full_sha = 40;

// Matches 20270102, with or without a time of day, and Unix seconds or milliseconds from 2001 to 2065.
bool is_timestamp(std::string_view name) {
  if (!std::ranges::all_of(name, is_digit)) return false;
  static const re2::RE2 k_time(
      R"(20\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])([0-5]\d){0,2})?|[12]\d{9}(\d{3})?)");
  return re2::RE2::FullMatch({name.data(), name.size()}, k_time);
}

bool is_named_like_commit(std::string_view name) {
  return name.size() >= k_short_sha_length && name.size() <= 64 && std::ranges::all_of(name, is_hex) &&
         !is_timestamp(name);
}

// A hidden tool directory such as .lighthouseci belongs to its parent.
std::string_view strip_tool_directory(std::string_view directory) {
  return directory.starts_with('.') ? std::string_view() : directory.substr(0, directory.find("/."));
}

void set_if_empty(std::string& field, std::string_view value) {
  if (field.empty()) field = trim(value);
}

}  // namespace

bool contains_date(std::string_view directory) {
  static const re2::RE2 k_date(R"((^|\D)20\d\d[-_./](0[1-9]|1[0-2])[-_./](0[1-9]|[12]\d|3[01])(\D|$))");
  static const re2::RE2 k_digits(R"((\d{8,}))");
  re2::StringPiece rest(directory.data(), directory.size());
  for (std::string digits; re2::RE2::FindAndConsume(&rest, k_digits, &digits);) {
    // Ten digits after "pr-" are a job's number rather than a Unix time; alone they are a time.
    if (is_timestamp(digits) &&
        (digits.starts_with("20") || ("/" + std::string(directory) + "/").contains("/" + digits + "/"))) {
      return true;
    }
  }
  return re2::RE2::PartialMatch({directory.data(), directory.size()}, k_date);
}

std::int64_t compute_label_key(const Label& label) {
  return Hash::compute(label.project, label.branch, label.sha, label.id, label.batch_directory);
}

Labeler::Labeler(const AssignmentSettings& settings) {
  for (const auto& branch : settings.base_branches) base_branches_.push_back(normalize_branch(branch));
  if (!settings.layout.empty()) layout_ = std::make_shared<re2::RE2>(settings.layout);
}

bool Labeler::is_base(std::string_view branch) const { return std::ranges::contains(base_branches_, branch); }

void Labeler::apply_layout(const std::string& directory, Label& label) const {
  if (!layout_) return;
  std::vector<re2::StringPiece> groups(layout_->NumberOfCapturingGroups() + 1);
  if (!layout_->Match(directory, 0, directory.size(), re2::RE2::UNANCHORED, groups.data(),
                      static_cast<int>(groups.size()))) {
    return;
  }
  for (const auto& [field, index] : layout_->NamedCapturingGroups()) {
    const std::string value(groups[index]);
    if (field == "project") set_if_empty(label.project, value);
    if (field == "branch") set_if_empty(label.branch, value);
    if (field == "id") set_if_empty(label.id, value);
    if (field == "sha" && !label.sha) label.sha = value;
  }
}

void Labeler::apply_commit_directory(std::string_view directory, Label& label) const {
  auto names = split(directory, "/");
  // A path component that the layout assigns to another field is never a commit.
  std::erase_if(names, [&](auto name) {
    return !is_named_like_commit(name) || (name.size() < k_full_sha && (name == label.id || name == label.project));
  });
  if (names.empty()) return;
  auto commit = std::ranges::find_if(names, [](auto name) { return name.size() >= k_full_sha; });
  if (commit == names.end()) commit = names.begin();
  if (!label.sha) label.sha = *commit;
  std::string_view above = directory.substr(0, static_cast<std::size_t>(commit->data() - directory.data()));
  if (!label.project.empty() && above.starts_with(label.project + "/")) above.remove_prefix(label.project.size() + 1);
  set_if_empty(label.branch, above.empty() ? base_branches_.front() : above.substr(0, above.size() - 1));
}

void Labeler::apply_plain_directory(std::string_view directory, Label& label) const {
  const auto names = split(directory, "/");
  const auto base = std::ranges::find_if(names, [&](auto name) { return is_base(name); });
  if (base != names.end()) {
    label.branch = *base;
  } else if (directory.empty() || contains_date(directory)) {
    label.branch = base_branches_.front();
  } else {
    label.branch = directory;
    label.branch_is_directory = true;
  }
}

Label Labeler::resolve_label(const LabelSources& sources) const {
  const LabelOverrides& overrides = sources.overrides;
  const Manifest& manifest = sources.manifest;
  Label label{overrides.project, overrides.branch, overrides.sha.empty() ? manifest.sha : overrides.sha, overrides.id};
  set_if_empty(label.project, manifest.project);
  set_if_empty(label.branch, manifest.branch);
  set_if_empty(label.id, manifest.id);

  const std::string directory(strip_tool_directory(sources.directory));
  if (overrides.ignore_path) {
    set_if_empty(label.branch, "(none)");
  } else {
    apply_layout(directory, label);
    apply_commit_directory(directory, label);
  }
  if (label.branch.empty()) {
    // Subdirectories of the directory that names the commit are its shards.
    std::string_view deciding =
        manifest.sha ? strip_tool_directory(sources.manifest_directory) : std::string_view(directory);
    if (!overrides.sha.empty()) deciding = {};
    if (!label.project.empty() && deciding == label.project) deciding = {};
    apply_plain_directory(deciding, label);
  }
  set_if_empty(label.project, k_default_project);
  label.branch = normalize_branch(label.branch);
  if (manifest.metadata.never_base && overrides.branch.empty()) label.branch = get_non_base_name(label.branch);
  if (is_base(label.branch)) label.history = label.sha ? History::commits : History::scheduled;
  if (label.sha && std::ranges::all_of(*label.sha, is_hex)) label.sha = to_lower_case(*label.sha);
  if (!label.sha && label.id.empty()) label.batch_directory = directory;
  return label;
}

}  // namespace tidemark
