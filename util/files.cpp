#include "util/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "util/error.h"

namespace tidemark {

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) close(fd_);
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = std::filesystem::canonical(std::filesystem::temp_directory_path()) / "tidemark-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot create {}: {}", name, describe_errno());
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (error) throw Error("cannot write {}: {}", path.string(), error.message());
  replace_file(path, content, {.mode = 0666});
}

std::vector<std::filesystem::path> list_directories_up_to(std::filesystem::path directory,
                                                          const std::filesystem::path& root) {
  std::vector<std::filesystem::path> directories = {directory};
  while (directory != root && directory.has_relative_path()) directories.push_back(directory = directory.parent_path());
  return directories;
}

std::string read_file(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) throw Error("cannot read {}: it is a directory", path.string());
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("cannot read {}: {}", path.string(), describe_errno());
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

std::filesystem::path get_temporary_path(const std::filesystem::path& path) {
  return path.parent_path() / fmt::format(".{}.{}.new", path.filename().string(), getpid());
}

ReadPermissions ReadPermissions::load(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return {};
  return {(status.st_mode & 0044U) | 0600U, status.st_gid};
}

FileDescriptor create_file(const ReadPermissions& permissions, const std::filesystem::path& path) {
  unlink(path.c_str());
  FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions.mode));
  if (!file) throw Error("cannot write {}: {}", path.string(), describe_errno());
  // Group access must not pass to a different group.
  const bool is_for_group = (permissions.mode & 0044U) == 0040U;
  if (is_for_group && fchown(file.get(), static_cast<uid_t>(-1), permissions.group) != 0) fchmod(file.get(), 0600);
  return file;
}

void replace_file(const std::filesystem::path& path, std::string_view content, const ReadPermissions& permissions) {
  struct stat old_status{};
  const bool is_reusable = stat(path.c_str(), &old_status) == 0 && old_status.st_size == std::ssize(content) &&
                           (old_status.st_mode & 0044U & ~permissions.mode) == 0;
  if (is_reusable && read_file(path) == content) return;
  const auto temporary = get_temporary_path(path);
  const FileDescriptor file = create_file(permissions, temporary);
  while (!content.empty()) {
    const auto written = write(file.get(), content.data(), content.size());
    if (written < 0) {
      const std::string cause = describe_errno();
      unlink(temporary.c_str());
      throw Error("cannot write {}: {}", path.string(), cause);
    }
    content.remove_prefix(static_cast<std::size_t>(written));
  }
  std::filesystem::rename(temporary, path);
}

std::string join_path(std::string_view directory, std::string_view name) {
  std::string path(directory);
  if (!directory.empty() && !name.empty()) path += '/';
  return path += name;
}

std::string_view get_parent_path(std::string_view path) {
  const auto slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view get_base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_within(std::string_view path, std::string_view directory) {
  return directory.empty() ||
         (path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/'));
}

}  // namespace tidemark
