#include "service/directory_watches.h"

#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "parsers/artifact.h"
#include "util/log.h"

namespace tidemark {
namespace {

constexpr std::uint32_t k_events = IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_CREATE | IN_MODIFY | IN_DELETE |
                                   IN_ATTRIB | IN_MOVE_SELF | IN_ONLYDIR | IN_EXCL_UNLINK;

// Another host's writes to a network or FUSE mount raise no event here.
bool is_local(const std::string& path) {
  constexpr long k_zfs = 0x2FC12FC1;
  constexpr auto k_local = std::to_array<long>({EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC,
                                                OVERLAYFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, k_zfs});
  struct statfs status{};
  return statfs(path.c_str(), &status) != 0 || std::ranges::contains(k_local, status.f_type);
}

}  // namespace

std::vector<RawEvent> read_events(int inotify) {
  std::vector<RawEvent> events;
  std::array<char, 16384> buffer{};
  // The kernel's queue holds 16,384. Stopping there keeps a busy writer from holding the event loop.
  for (ssize_t size = 0; events.size() <= 16384 && (size = read(inotify, buffer.data(), buffer.size())) > 0;) {
    for (const char* at = buffer.data(); at < buffer.data() + size;) {
      inotify_event event{};
      std::memcpy(&event, at, sizeof event);
      events.push_back({event.wd, event.mask, event.len > 0 ? at + sizeof event : ""});
      at += sizeof event + event.len;
    }
  }
  return events;
}

void DirectoryWatches::set_error(const std::string& error_text) {
  is_retrying_ = false;
  if (error_ != error_text) log("{}; scans go on finding files, a little later", error_text);
  error_ = error_text;
}

void DirectoryWatches::end_retry() {
  if (std::exchange(is_retrying_, false)) error_.clear();
}

void DirectoryWatches::register_watch(int number, Watch watch) {
  unregister_watch(number);
  remove_unwatched_directory(watch.directory);
  if (!watch.directory.empty()) get_watch_set(watch).emplace(watch.changed, number);
  watches_[number] = std::move(watch);
}

void DirectoryWatches::unregister_watch(int number) {
  if (const auto old = watches_.extract(number)) get_watch_set(old.mapped()).erase({old.mapped().changed, number});
}

void DirectoryWatches::record_unwatched(const Watch& watch) {
  constexpr Duration k_upload_pause = std::chrono::seconds(30);
  if (watch.is_build_directory) {
    rescan_until_ = std::max(rescan_until_.value_or(Time()), watch.changed + k_upload_pause);
  } else {
    unwatched_directories_.insert(watch.directory);
  }
}

void DirectoryWatches::add(const std::string& disk_path, const std::string& directory, Time changed,
                           bool is_build_directory) {
  constexpr std::size_t k_max_watches_per_kind = 400;
  if (inotify_ < 0) return set_error("inotify is not available (see fs.inotify.max_user_instances)");
  const Watch watch{directory, changed, is_build_directory};
  ByAge& peers = get_watch_set(watch);
  if (!directory.empty() && peers.size() == k_max_watches_per_kind && changed < peers.begin()->first)
    return record_unwatched(watch);
  const int number = inotify_add_watch(inotify_, disk_path.c_str(), k_events);
  if (number >= 0) {
    register_watch(number, watch);
    if (peers.size() > k_max_watches_per_kind) {
      const int oldest = peers.begin()->second;
      peers.erase(peers.begin());
      record_unwatched(watches_.at(oldest));
      inotify_rm_watch(inotify_, oldest);  // Its queued events are still handled.
    }
    if (!is_local(disk_path)) set_error("the directory is on a file system whose events may be incomplete");
  } else if (errno == ENOSPC || errno == ENOMEM) {
    set_error("no inotify watches are left (raise fs.inotify.max_user_watches)");
  }
}

std::optional<FileEvent> DirectoryWatches::interpret(const RawEvent& event) {
  const auto has = [&](std::uint32_t bits) { return (event.mask & bits) != 0; };
  if (has(IN_Q_OVERFLOW)) {
    log("the inotify queue overflowed; scanning everything");
    return FileEvent{FileEvent::Kind::everything};
  }
  const auto watched = watches_.find(event.watch);
  if (watched == watches_.end()) return std::nullopt;
  const std::string directory = watched->second.directory;
  if (has(IN_IGNORED)) {
    unregister_watch(event.watch);
  } else if (Watch& watch = watched->second; get_watch_set(watch).erase({watch.changed, event.watch}) > 0) {
    get_watch_set(watch).emplace(watch.changed = now(), event.watch);
  }
  // A change to a directory itself is reported by its parent's watch. Only the drop directory has no parent.
  if (event.name.empty()) {
    return directory.empty() && !has(IN_ATTRIB) ? std::optional(FileEvent{FileEvent::Kind::everything}) : std::nullopt;
  }

  const std::string path = join_path(directory, escape_bytes(event.name));
  if (has(IN_ISDIR)) {
    return is_candidate_directory(event.name) ? std::optional(FileEvent{FileEvent::Kind::directory, path})
                                              : std::nullopt;
  }
  if (!is_candidate_file(event.name)) return std::nullopt;
  return FileEvent{has(IN_CREATE | IN_MODIFY) ? FileEvent::Kind::unfinished_file : FileEvent::Kind::file, path};
}

}  // namespace tidemark
