#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "report/render.h"
#include "util/files.h"

namespace tidemark {

// Maps the hash of each written file's path to a fingerprint of its inputs.
using Fingerprints = std::unordered_map<std::int64_t, std::int64_t>;

// Writes files into one directory. It replaces and removes only files that tidemark wrote. Thread-safe.
class SiteOutput {
 public:
  SiteOutput(const storage::Database& db, std::filesystem::path directory,
             std::initializer_list<const char*> subdirectories, Fingerprints& previous_fingerprints);

  // Whether a file is rewritten when only its timestamp would change.
  enum class TimestampPolicy : std::uint8_t { keep, update };
  void write(const std::string& path, std::string_view content,
             TimestampPolicy timestamp_policy = TimestampPolicy::keep);

  // Returns true if `path` exists and was written for `fingerprint`. Otherwise the caller must write it.
  bool is_current(const std::string& path, std::int64_t fingerprint);

  // Removes the files in the subdirectories that were neither written nor current.
  WriteResult finish();

 private:
  std::optional<std::string> read_own_file(const std::string& path) const;

  std::filesystem::path directory_;
  ReadPermissions permissions_;
  bool has_index_ = false;
  Fingerprints& previous_fingerprints_;  // Empty until `finish`, so that nothing is trusted after a failure.
  Fingerprints known_, fingerprints_;
  std::mutex mutex_;
  std::unordered_set<std::string> stale_paths_;
  WriteResult written_;
};

}  // namespace tidemark
