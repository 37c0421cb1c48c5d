#pragma once

#include <filesystem>
#include <string>

#include "ci/git.h"
#include "util/files.h"

namespace tidemark {

// A temporary checkout of one commit, outside the repository's own.
class Worktree {
 public:
  // Fetches `commit` if the clone lacks it. Throws an Error if it cannot be checked out.
  Worktree(const Git& git, const std::string& commit);
  Worktree(const Worktree&) = delete;
  Worktree& operator=(const Worktree&) = delete;
  ~Worktree();

  // Returns the directory that corresponds to git.get_directory(). It need not exist in that commit.
  [[nodiscard]] const std::filesystem::path& get_directory() const { return directory_; }

 private:
  TemporaryDirectory parent_;
  std::filesystem::path repository_, root_, directory_;
};

}  // namespace tidemark
