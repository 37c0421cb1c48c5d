#include "history/job_loader.h"

#include <ranges>

#include "util/files.h"
#include "util/hash.h"
#include "util/log.h"

namespace tidemark {

// A fixed root rather than the store's location, so that a database takes each file once, from whichever copy.
JobLoader::JobLoader(Materializer& materializer)
    : materializer_(materializer), root_(open_root(materializer, "store:", {})) {}

bool JobLoader::record_job_file(Recorder& recorder, const StoreEntry& entry, std::string_view content) const {
  MemoryStream stream(content);
  ParsedFile file{.directory = std::string(get_parent_path(entry.name)),
                  .name = std::string(get_base_name(entry.name)),
                  .stat_hash = Hash::compute(entry.name)};
  file.contents = parse_artifact(stream, file.name, materializer_.get_settings().limits);
  const auto labels =
      std::ranges::find_if(file.contents, [](const ArtifactContent& part) { return part.manifest.has_value(); });
  if (labels == file.contents.end()) {
    log("skipping {} in the store: {}", entry.name,
        file.contents.front().reason.empty() ? "it has no labels" : file.contents.front().reason);
    return false;
  }
  if (entry.kind == StoreEntry::Kind::branch_job) labels->manifest->metadata.never_base = true;
  recorder.add_file(file, [&] { return file.stat_hash; });
  return true;
}

bool JobLoader::load_job_file(const StoreEntry& entry, std::string_view content) {
  bool is_valid = false;
  materializer_.write([&] {
    Recorder recorder(materializer_, root_);
    is_valid = record_job_file(recorder, entry, content);
    recorder.finish();
  });
  return is_valid;
}

std::vector<std::string> JobLoader::load_entries(FileStore& store, std::span<const StoreEntry> entries) {
  constexpr std::size_t k_batch_size = 1000;  // Limits the memory.
  std::vector<std::string> valid_names;
  for (const auto batch : entries | std::views::chunk(k_batch_size)) {
    const auto contents =
        store.read_files(batch | std::views::transform(&StoreEntry::name) | std::ranges::to<std::vector>());
    materializer_.write([&] {
      Recorder recorder(materializer_, root_);
      for (const auto& [entry, content] : std::views::zip(batch, contents)) {
        if (content && record_job_file(recorder, entry, *content)) valid_names.push_back(entry.name);
      }
      recorder.finish();
    });
  }
  return valid_names;
}

}  // namespace tidemark
