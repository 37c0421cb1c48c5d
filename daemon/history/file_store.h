#pragma once

// The places where job files are kept. A store is a set of immutable files, so concurrent jobs merge by set union.

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tidemark {

struct StoreLocation {
  enum class Kind : std::uint8_t { directory, git, rclone, daemon, snapshot_url };

  Kind kind{};
  std::string path;      // The directory, git ref, rclone remote, drop directory or URL.
  std::string ssh_host;  // As "ssh://user@host:port", for a daemon on another machine.
  std::string name;      // For messages, without a secret.
};

// Parses the value of --store. Throws an Error if it is malformed.
StoreLocation parse_store_location(const std::string& text);

struct StoreUpdate {
  std::map<std::string, std::string> added_files;  // Content by name.
  std::vector<std::string> removed_names;
};

// Names are relative paths. Each method throws an Error if the store is unreachable.
class FileStore {
 public:
  FileStore() = default;
  FileStore(const FileStore&) = delete;
  FileStore& operator=(const FileStore&) = delete;
  virtual ~FileStore() = default;

  // Returns the names in any order. A store that does not exist yet is empty.
  virtual std::vector<std::string> list_names() = 0;

  // `names` are from list_names(). Returns std::nullopt for a file that has been removed since.
  virtual std::vector<std::optional<std::string>> read_files(std::span<const std::string> names) = 0;

  // Adds each file atomically, and removes files only after that.
  virtual void apply_update(const StoreUpdate& update) = 0;
};

std::unique_ptr<FileStore> open_directory_store(const std::filesystem::path& directory);
std::unique_ptr<FileStore> open_rclone_store(const StoreLocation& location);
// Uses the remote `origin` of the working directory's repository.
std::unique_ptr<FileStore> open_git_store(const std::string& ref);

// Throws an Error if `location` is a daemon or its snapshot.
std::unique_ptr<FileStore> open_file_store(const StoreLocation& location);

}  // namespace tidemark
