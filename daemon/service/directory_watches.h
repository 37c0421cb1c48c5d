#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "util/files.h"
#include "util/time.h"

namespace tidemark {

struct RawEvent {
  int watch = 0;
  std::uint32_t mask = 0;
  std::string name;
};

// Returns the queued inotify events without blocking.
std::vector<RawEvent> read_events(int inotify);

// A path to check. The file system, not the event, determines what is done.
struct FileEvent {
  enum class Kind { file, unfinished_file, directory, everything };

  Kind kind{};
  std::string path;
};

// Maps inotify watches to directories. Only the most recently changed are watched; scans cover the rest.
class DirectoryWatches {
 public:
  explicit DirectoryWatches(int inotify) : inotify_(inotify) {}

  void add(const std::string& disk_path, const std::string& directory, Time changed, bool is_build_directory);
  std::optional<FileEvent> interpret(const RawEvent& event);

  // Call it before a full scan, which watches every directory again.
  void begin_retry() { is_retrying_ = true; }
  void end_retry();

  // Returns why events are unreliable, or "".
  [[nodiscard]] const std::string& get_error() const { return error_; }

  // The first returns true if a build's directory is no longer watched; the second if an upload into one may still be
  // in progress.
  [[nodiscard]] bool has_unwatched_builds() const { return rescan_until_.has_value(); }
  [[nodiscard]] bool may_miss_uploads() const { return rescan_until_ > now(); }

  // Returns the unwatched directories in which new builds may appear, such as those of old branches.
  [[nodiscard]] const std::set<std::string>& get_unwatched_directories() const { return unwatched_directories_; }
  void remove_unwatched_directory(const std::string& directory) { unwatched_directories_.erase(directory); }

 private:
  using ByAge = std::set<std::pair<Time, int>>;
  struct Watch {
    std::string directory;
    Time changed;
    bool is_build_directory = false;
  };

  ByAge& get_watch_set(const Watch& watch) { return watch.is_build_directory ? builds_ : other_directories_; }
  void register_watch(int number, Watch watch);
  void unregister_watch(int number);
  void record_unwatched(const Watch& watch);
  void set_error(const std::string& error_text);

  int inotify_;
  std::unordered_map<int, Watch> watches_;
  ByAge builds_, other_directories_;  // The drop directory itself is in neither.
  std::optional<Time> rescan_until_;
  std::set<std::string> unwatched_directories_;
  std::string error_;
  bool is_retrying_ = false;
};

}  // namespace tidemark
