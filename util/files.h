#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tidemark {

// Owns a file descriptor.
class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// A new directory in $TMPDIR that only this user can read. It is removed with its content.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

// Creates or replaces `path` atomically, with the permissions that the umask allows, and creates its directories.
void write_file(const std::filesystem::path& path, std::string_view content);

// Returns `directory` and its ancestors up to `root`, or up to "/" if it is not within `root`.
std::vector<std::filesystem::path> list_directories_up_to(std::filesystem::path directory,
                                                          const std::filesystem::path& root);

// The read permissions that files derived from the database inherit from it.
struct ReadPermissions {
  mode_t mode = 0600;
  gid_t group = 0;

  static ReadPermissions load(const std::filesystem::path& path);
};

// Creates or replaces `path` as an empty file with `permissions`.
FileDescriptor create_file(const ReadPermissions& permissions, const std::filesystem::path& path);

// Replaces `path` atomically, so that a web server never serves a partial file. Does nothing if the content is equal.
void replace_file(const std::filesystem::path& path, std::string_view content, const ReadPermissions& permissions);

// Returns a path in the same directory that is unique to this process.
std::filesystem::path get_temporary_path(const std::filesystem::path& path);

// Paths in the drop directory are relative and separated by "/". The drop directory itself is "".
std::string join_path(std::string_view directory, std::string_view name);
std::string_view get_parent_path(std::string_view path);
std::string_view get_base_name(std::string_view path);
bool is_within(std::string_view path, std::string_view directory);

// Returns the first result of `find` that is true, for `directory` and then each of its ancestors up to "". If there is
// none, returns the last result.
auto search_ancestors(std::string_view directory, const auto& find) {
  for (;; directory = get_parent_path(directory)) {
    if (auto result = find(directory); result || directory.empty()) return result;
  }
}

}  // namespace tidemark
