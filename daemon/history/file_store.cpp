#include "history/file_store.h"

#include "parsers/url.h"
#include "util/error.h"
#include "util/text.h"

namespace tidemark {

StoreLocation parse_store_location(const std::string& text) {
  using enum StoreLocation::Kind;
  if (trim(text).empty()) throw Error("the store's location is empty; is a variable not set?");
  if (is_http_url(text)) return {.kind = snapshot_url, .path = text, .name = get_bare_url(text)};
  if (text == "git") return {.kind = git, .path = "refs/tidemark/history", .name = text};
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos || text.find('/') < colon) return {.kind = directory, .path = text, .name = text};

  const std::string scheme = text.substr(0, colon);
  const std::string rest = text.substr(colon + 1);
  if (scheme == "git") {
    // The store replaces the ref's commit, which would destroy a branch.
    if (!rest.starts_with("refs/tidemark/")) throw Error("the store {}: the ref must start with refs/tidemark/", text);
    return {.kind = git, .path = rest, .name = text};
  }
  if (scheme == "drop") return {.kind = daemon, .path = rest, .name = text};
  if (scheme == "ssh") {
    const std::size_t path_offset = text.find('/', std::string_view("ssh://").size());
    if (!rest.starts_with("//") || path_offset == std::string::npos)
      throw Error("the store {}: write it like ssh://ci@perf.example/srv/tidemark/drop", text);
    return {.kind = daemon, .path = text.substr(path_offset), .ssh_host = text.substr(0, path_offset), .name = text};
  }
  if (rest.starts_with("//"))
    throw Error("the store {}: a bucket is named as in rclone, like remote:bucket/path", text);
  // The parameters of a connection string may be secret.
  return {.kind = rclone, .path = text, .name = text.contains(",") ? text.substr(0, text.find(',')) : text};
}

std::unique_ptr<FileStore> open_file_store(const StoreLocation& location) {
  switch (location.kind) {
    case StoreLocation::Kind::directory:
      return open_directory_store(location.path);
    case StoreLocation::Kind::git:
      return open_git_store(location.path);
    case StoreLocation::Kind::rclone:
      return open_rclone_store(location);
    default:
      throw Error("{} is a daemon's store, whose history is in its database", location.name);
  }
}

}  // namespace tidemark
