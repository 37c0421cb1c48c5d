#include "ingest/directory_walker.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <memory>

#include "ingest/file_reader.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {

namespace {

bool is_link_to_directory(DIR* listing, const char* name, const struct stat& link) {
  struct stat target{};
  return S_ISLNK(link.st_mode) && fstatat(dirfd(listing), name, &target, 0) == 0 && S_ISDIR(target.st_mode);
}

}  // namespace

struct DirectoryWalker::Entry {
  std::string name;
  mode_t mode = 0;
  std::int64_t stat_hash = 0, bytes = 0, modified_ns = 0;

  Entry(std::string entry_name, const struct stat& status)
      : name(std::move(entry_name)),
        mode(status.st_mode),
        stat_hash(compute_stat_hash(status, name)),
        bytes(status.st_size),
        modified_ns(std::clamp<std::int64_t>(status.st_mtim.tv_sec, 0, 9'000'000'000) * 1'000'000'000 +
                    status.st_mtim.tv_nsec) {}

  // File times only decide which of two duplicates is first. They never order builds.
  [[nodiscard]] auto get_sort_key() const {
    int rank = name == k_manifest_name ? 0 : 1;
    if (name == k_done_name) rank = 3;
    return std::tuple<int, std::int64_t, const std::string&>(S_ISDIR(mode) ? 2 : rank, modified_ns, name);
  }
};

DirectoryWalker::DirectoryWalker(Materializer& materializer, const Root& root, ScanMode scan_mode)
    : materializer_(materializer), root_(root), scan_mode_(scan_mode) {
  // Closing any descriptor of the database would release SQLite's locks, so it is never opened, under any name. The
  // site that the daemon writes is skipped too.
  const std::string& database = materializer.get_db().get_path();
  for (const auto& path :
       {database, database + "-wal", database + "-shm", materializer.get_settings().report_directory}) {
    struct stat status{};
    if (stat(path.c_str(), &status) == 0) own_files_.emplace_back(status.st_dev, status.st_ino);
  }
}

bool DirectoryWalker::is_own_file(const struct stat& status) const {
  return std::ranges::contains(own_files_, std::pair(status.st_dev, status.st_ino));
}

std::string DirectoryWalker::get_disk_path(std::string_view directory, std::string_view name) const {
  return unescape_bytes(join_path(root_.path, join_path(directory, name)));
}

// A run uses the build.json that exists when it arrives, even if no event for that file has been handled.
void DirectoryWalker::add_manifests_above(std::string_view directory) {
  if (!manifests_added_.emplace(directory).second) return;
  if (!directory.empty()) add_manifests_above(get_parent_path(directory));
  targets_.push_back({ScanStep::Kind::check_file, std::string(directory), std::string(k_manifest_name)});
}

void DirectoryWalker::add_directory(const std::string& directory) {
  if (!directory.empty()) add_manifests_above(get_parent_path(directory));
  targets_.push_back({ScanStep::Kind::list_directory, directory});
}

void DirectoryWalker::add_file(const std::string& path) {
  const std::string directory(get_parent_path(path));
  const std::string name(get_base_name(path));
  // `done` must be recorded after every file that it covers.
  if (name == k_done_name) return add_directory(directory);
  add_manifests_above(directory);
  if (name != k_manifest_name) targets_.push_back({ScanStep::Kind::check_file, directory, name});
}

bool DirectoryWalker::transfer_queued_targets(DirectoryWalker& other) {
  constexpr std::size_t k_large_directory_steps = 100;
  if (stack_.size() < k_large_directory_steps || targets_.empty()) return false;
  other.targets_ = std::exchange(targets_, {});
  return true;
}

void DirectoryWalker::add_unfinished_directories(std::set<std::string>& directories) const {
  const std::string* last = nullptr;
  const auto add = [&](const ScanStep& step) {
    if (step.kind == ScanStep::Kind::save_directory_hash || (last != nullptr && *last == step.directory)) return;
    // Each requested file queues a check for a build.json in every ancestor directory. Absent ones do not count.
    if (step.kind == ScanStep::Kind::check_file && step.name == k_manifest_name &&
        compute_stat_hash(get_disk_path(step.directory, step.name), step.name) == 0)
      return;
    last = &*directories.insert(step.directory).first;
  };
  std::ranges::for_each(stack_, add);
  std::ranges::for_each(targets_, add);
}

void DirectoryWalker::recheck_queued_files() {
  for (ScanStep& step : stack_) {
    if (step.kind == ScanStep::Kind::read_file) step.kind = ScanStep::Kind::check_file;
  }
}

std::optional<ScanStep> DirectoryWalker::next() {
  if (stack_.empty()) {
    stack_.push_back(std::move(targets_.front()));
    targets_.pop_front();
  }
  ScanStep step = std::move(stack_.back());
  stack_.pop_back();
  // A directory whose files are filtered must not be recorded as fully stored.
  if (filter && (step.kind == ScanStep::Kind::save_directory_hash ||
                 (step.name != k_manifest_name && !filter(step.directory, step.name))))
    return std::nullopt;
  if (step.kind == ScanStep::Kind::check_file) {
    check_file(step);
  } else if (step.kind == ScanStep::Kind::list_directory) {
    list_directory(step.directory);
  } else {
    return step;
  }
  return std::nullopt;
}

std::optional<ScanStep> DirectoryWalker::create_step(const std::string& directory, const Entry& entry,
                                                     const storage::KnownFile* known) const {
  if (known != nullptr && root_.has_read(known->stat_hash, known->overrides_hash, entry.stat_hash)) return std::nullopt;
  if (S_ISREG(entry.mode))
    return ScanStep{.kind = ScanStep::Kind::read_file,
                    .directory = directory,
                    .name = entry.name,
                    .stat_hash = entry.stat_hash,
                    .byte_count = entry.bytes};
  ArtifactError error = ArtifactError::create_not_a_file();
  if (S_ISLNK(entry.mode)) {
    std::error_code link_error;
    const auto target = std::filesystem::canonical(get_disk_path(directory, entry.name), link_error);
    // A link such as `latest.json` is ignored, because its target is read under its own name.
    error = !link_error && is_within(escape_bytes(target.string()),
                                     directory.empty() ? root_.path : join_path(root_.path, directory))
                ? ArtifactError::create_ignored("it is a link within its directory")
                : ArtifactError::create_rejected("it is a link, and links are not followed; upload what it leads to");
  }
  return ScanStep{.kind = ScanStep::Kind::record_error,
                  .directory = directory,
                  .name = entry.name,
                  .stat_hash = entry.stat_hash,
                  .error = error};
}

void DirectoryWalker::check_file(const ScanStep& target) {
  storage::Database& db = materializer_.get_db();
  const auto stored =
      storage::find_artifact(db, storage::find_directory(db, root_.id, target.directory).id, target.name);
  struct stat status{};
  if (lstat(get_disk_path(target.directory, target.name).c_str(), &status) != 0) {
    // If the whole drop directory is missing, its files do not count as deleted.
    const bool is_gone = errno == ENOENT && compute_stat_hash(get_disk_path("", "."), "") != 0;
    if (stored && is_gone) stack_.push_back({ScanStep::Kind::remove_file, target.directory, target.name});
    return;
  }
  if (S_ISDIR(status.st_mode) || is_own_file(status)) return;
  const auto known =
      stored ? storage::KnownFile{stored->name, stored->stat_hash, stored->overrides_hash} : storage::KnownFile();
  if (auto step = create_step(target.directory, Entry(target.name, status), &known)) stack_.push_back(std::move(*step));
}

int DirectoryWalker::read_entries(const std::string& path, std::vector<Entry>& entries) const {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(path.c_str()), closedir);
  while (listing) {
    errno = 0;
    const dirent* item = readdir(listing.get());
    if (item == nullptr) break;
    const std::string_view name = item->d_name;
    const bool is_candidate = is_candidate_file(name);
    if (!is_candidate && (item->d_type == DT_REG || !is_candidate_directory(name))) continue;
    struct stat found{};
    if (fstatat(dirfd(listing.get()), item->d_name, &found, AT_SYMLINK_NOFOLLOW) != 0) {
      if (errno != ENOENT) break;
    } else if (S_ISDIR(found.st_mode) ? is_candidate_directory(name)
                                      : (is_candidate || is_link_to_directory(listing.get(), item->d_name, found)) &&
                                            !is_own_file(found)) {
      entries.emplace_back(escape_bytes(name), found);
    }
  }
  return errno;
}

void DirectoryWalker::list_directory(const std::string& directory) {
  const std::string path = get_disk_path(directory, "");
  const storage::Directory known = storage::find_directory(materializer_.get_db(), root_.id, directory);
  const auto record_error = [&](const ArtifactError& cause) {
    stack_.push_back({.kind = ScanStep::Kind::record_error, .directory = directory, .error = cause});
  };
  struct stat status{};
  const bool exists = (directory.empty() ? stat : lstat)(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT && errno != ENOTDIR) return record_error(create_read_error(errno));
  if (!exists || !S_ISDIR(status.st_mode)) {
    if (!directory.empty() && known.id != storage::DirectoryId::none)
      stack_.push_back({ScanStep::Kind::remove_directory, directory});
    return;
  }
  if (!directory.empty() && is_own_file(status)) return;
  if (scan_mode_ != ScanMode::full && known.stat_hash == compute_stat_hash(status)) {
    for (auto& child : storage::load_subdirectories(materializer_.get_db(), known.id)) {
      stack_.push_back({ScanStep::Kind::list_directory, std::move(child.path)});
    }
    return;
  }
  const std::uint64_t max_depth = materializer_.get_settings().limits.directory_depth;
  if (split(directory, "/").size() > max_depth) {
    return record_error(
        ArtifactError::create_rejected(fmt::format("it is over {} directories deep (limits.folder_depth)", max_depth)));
  }

  if (on_before_listing) on_before_listing(directory, get_change_time(status));
  std::vector<Entry> entries;
  // A failed listing must not be mistaken for deleted files.
  if (const int error = read_entries(path, entries)) return record_error(create_read_error(error));
  const std::int64_t stat_hash = is_recently_changed(status) ? 0 : compute_stat_hash(status);
  if (known.id == storage::DirectoryId::none || known.stat_hash != stat_hash || stat_hash == 0) {
    stack_.push_back({.kind = ScanStep::Kind::save_directory_hash, .directory = directory, .stat_hash = stat_hash});
  }
  compare_listing(known, entries, directory);
}

// Pushes the directory's steps so that they are popped in order, after the removals.
void DirectoryWalker::compare_listing(const storage::Directory& known, const std::vector<Entry>& entries,
                                      const std::string& directory) {
  const auto files = storage::load_known_files(materializer_.get_db(), known.id);
  std::vector<bool> is_present(files.size());
  std::set<std::string, std::less<>> gone_directories;
  for (const auto& child : storage::load_subdirectories(materializer_.get_db(), known.id))
    gone_directories.emplace(get_base_name(child.path));

  std::vector<std::pair<const Entry*, ScanStep>> steps;
  for (const Entry& entry : entries) {
    if (S_ISDIR(entry.mode)) {
      gone_directories.erase(entry.name);
      steps.emplace_back(&entry, ScanStep{ScanStep::Kind::list_directory, join_path(directory, entry.name)});
      continue;
    }
    const auto file = std::ranges::lower_bound(files, entry.name, {}, &storage::KnownFile::name);
    const bool is_known = file != files.end() && file->name == entry.name;
    if (is_known) is_present[file - files.begin()] = true;
    if (auto step = create_step(directory, entry, is_known ? &*file : nullptr))
      steps.emplace_back(&entry, std::move(*step));
  }
  std::ranges::sort(steps, std::greater(), [](const auto& step) { return step.first->get_sort_key(); });
  for (auto& [entry, step] : steps) stack_.push_back(std::move(step));
  for (const std::string& name : gone_directories)
    stack_.push_back({ScanStep::Kind::remove_directory, join_path(directory, name)});
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!is_present[i]) stack_.push_back({ScanStep::Kind::remove_file, directory, files[i].name});
  }
}

}  // namespace tidemark
