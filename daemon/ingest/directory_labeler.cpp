#include "ingest/directory_labeler.h"

#include "model/commit.h"
#include "parsers/json.h"
#include "parsers/manifest.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {

std::optional<Manifest> read_manifest_file(const std::string& directory) {
  const std::filesystem::path path = std::filesystem::path(unescape_bytes(directory)) / k_manifest_name;
  std::error_code absent;
  constexpr std::uintmax_t k_max_bytes = 16'000'000;
  if (!std::filesystem::is_regular_file(path, absent) || std::filesystem::file_size(path, absent) > k_max_bytes)
    return std::nullopt;
  try {
    std::string text = read_file(path);
    text.reserve(text.size() + json::k_padding);
    return parse_manifest(text, Limits().label_bytes);
  } catch (const std::runtime_error&) {  // Ingest reports the error when it reads the file.
    return std::nullopt;
  }
}

const std::optional<Manifest>& DirectoryLabeler::get_manifest(std::string_view directory) {
  constexpr std::size_t k_max_kept = 1000;
  if (manifests_.size() > k_max_kept) manifests_.clear();
  if (const auto known = manifests_.find(directory); known != manifests_.end()) return known->second;
  return manifests_.emplace(directory, read_manifest_file(join_path(root_.path, directory))).first->second;
}

const Label& DirectoryLabeler::get_label(const std::string& directory) {
  if (last_ && last_->first == directory) return last_->second;
  LabelSources sources{.directory = directory, .overrides = root_.overrides};
  const auto manifest = search_ancestors(directory, [&](std::string_view ancestor) {
    sources.manifest_directory = ancestor;
    return get_manifest(ancestor);
  });
  sources.manifest = manifest.value_or(Manifest());
  return last_.emplace(directory, labeler_.resolve_label(sources)).second;
}

bool DirectoryLabeler::is_build_directory(const std::string& directory) {
  return !directory.empty() && (has_commit(get_label(directory)) || contains_date(directory));
}

}  // namespace tidemark
