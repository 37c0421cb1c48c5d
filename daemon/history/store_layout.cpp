#include "history/store_layout.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "model/commit.h"
#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

std::string get_project_directory(std::string_view project) {
  constexpr std::size_t k_max_length = 60;
  if (project.empty()) project = k_default_project;
  std::string name(project.substr(0, k_max_length));
  std::erase_if(name, [](char c) { return !is_lower(c) && !is_digit(c) && c != '-'; });
  return name == project ? name : fmt::format("{}_{:08x}", name, static_cast<std::uint32_t>(Hash::compute(project)));
}

}  // namespace

std::vector<StoreEntry> list_store_entries(FileStore& store, std::string_view project) {
  static const re2::RE2 k_name(R"((base|branch|\.snapshots)/(?:[\d-]+/)?(\d{8}T[\d.]+)-(\w+)[\w.-]*\.gz)");
  const std::string prefix = get_project_directory(project) + "/";
  std::vector<StoreEntry> entries;
  for (std::string& name : store.list_names()) {
    StoreEntry entry;
    std::string kind;
    if (!name.starts_with(prefix) ||
        !re2::RE2::FullMatch(name.substr(prefix.size()), k_name, &kind, &entry.time, &entry.key))
      continue;
    if (kind != "base") entry.kind = kind == "branch" ? StoreEntry::Kind::branch_job : StoreEntry::Kind::snapshot;
    entry.name = std::move(name);
    entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, {}, [](const StoreEntry& entry) { return std::tie(entry.time, entry.name); });
  return entries;
}

std::string format_entry_time(Time time) {
  std::string text = format_time(time);
  std::erase_if(text, [](char c) { return !is_digit(c); });
  return fmt::format("{}T{}.{:03}", text.substr(0, 8), text.substr(8), time.time_since_epoch().count() % 1000);
}

std::string get_commit_key(const std::optional<std::string>& sha) {
  return sha ? to_lower_case(sha->substr(0, k_ancestor_sha_length)) : "batch";
}

std::string create_job_file_name(const JobFile& job_file, bool is_base) {
  const Manifest& manifest = *job_file.manifest;
  const Run& first = *std::ranges::min_element(job_file.runs, {}, &Run::time);
  return fmt::format("{}/{}/{}/{}-{}-{:08x}{}", get_project_directory(manifest.project), is_base ? "base" : "branch",
                     format_time(*first.time).substr(0, std::string_view("2027-01").size()),
                     format_entry_time(*first.time), get_commit_key(manifest.sha),
                     static_cast<std::uint32_t>(Hash::compute(first.identity, manifest.id)), k_job_file_extension);
}

std::string create_snapshot_name(std::string_view project, std::string_view settings_key, Time time) {
  return fmt::format("{}/.snapshots/{}-{}.gz", get_project_directory(project), format_entry_time(time), settings_key);
}

}  // namespace tidemark
