#include "site/output.h"

#include <re2/re2.h>

#include <utility>

#include "site/html.h"
#include "util/hash.h"

namespace tidemark {
namespace {

bool is_own(std::string_view path, std::string_view content) {
  if (path.ends_with(".json")) return content.contains("\"exit_code\"");
  return path.ends_with(".html") ? content.contains(" · tidemark</title>") : content.starts_with("/* tidemark");
}

}  // namespace

SiteOutput::SiteOutput(const storage::Database& db, std::filesystem::path directory,
                       std::initializer_list<const char*> subdirectories, Fingerprints& previous_fingerprints)
    : directory_(std::move(directory)),
      permissions_(ReadPermissions::load(db.get_path())),
      previous_fingerprints_(previous_fingerprints),
      known_(std::exchange(previous_fingerprints, {})),
      written_{directory_ / "index.html"} {
  // Checked before any write, in case the directory holds another site.
  has_index_ = read_own_file("index.html").has_value();
  for (const char* name : {"style.css", "site.js", "written.js"}) read_own_file(name);
  for (const char* name : subdirectories) {
    std::error_code error;
    std::filesystem::create_directories(directory_ / name, error);
    if (error) throw Error("cannot make the directory {}: {}", (directory_ / name).string(), error.message());
    for (const auto& entry : std::filesystem::directory_iterator(directory_ / name)) {
      stale_paths_.insert(join_path(name, entry.path().filename().string()));
    }
  }
}

// Returns std::nullopt if `path` does not exist, and throws an Error if tidemark did not write it.
std::optional<std::string> SiteOutput::read_own_file(const std::string& path) const {
  if (!std::filesystem::exists(directory_ / path)) return std::nullopt;
  std::string content = read_file(directory_ / path);
  if (is_own(path, content) || (has_index_ && path == "style.css")) return content;
  throw Error("{} was not written by tidemark, and was left as it is; name another directory for the site",
              (directory_ / path).string());
}

void SiteOutput::write(const std::string& path, std::string_view content, TimestampPolicy timestamp_policy) {
  const auto old = read_own_file(path);
  const bool stays = old && timestamp_policy == TimestampPolicy::keep && is_equal_except_time(*old, content);
  replace_file(directory_ / path, stays ? *old : content, permissions_);
  const std::scoped_lock lock(mutex_);
  stale_paths_.erase(path);
  ++written_.file_count;
  written_.byte_count += std::ssize(content);
}

bool SiteOutput::is_current(const std::string& path, std::int64_t fingerprint) {
  const std::int64_t key = Hash::compute(directory_.native(), path);
  const std::scoped_lock lock(mutex_);
  fingerprints_[key] = fingerprint;
  return known_[key] == fingerprint && stale_paths_.erase(path) > 0;
}

WriteResult SiteOutput::finish() {
  static const re2::RE2 k_own_name(R"(\w+/([\w-]+-[0-9a-z]{8}|[0-9a-f]{7,64}|\d{4}-\d\d)\.(html|json))");
  for (const std::string& path : stale_paths_) {
    if (re2::RE2::FullMatch(path, k_own_name) && is_own(path, read_file(directory_ / path)))
      std::filesystem::remove(directory_ / path);
  }
  previous_fingerprints_ = std::move(fingerprints_);
  return written_;
}

}  // namespace tidemark
