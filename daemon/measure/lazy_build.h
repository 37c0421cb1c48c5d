#pragma once

#include <memory>
#include <string>

#include "ci/worktree.h"
#include "measure/project.h"

namespace tidemark {

// The site of one commit, which is built when it is first needed.
class LazyBuild {
 public:
  // An empty `commit` is never built.
  LazyBuild(const Project& project, std::string commit) : project_(project), commit_(std::move(commit)) {}

  // Returns the directory to measure, or std::nullopt if there is no build command or the commit does not build.
  std::optional<std::filesystem::path> get_directory();

 private:
  const Project& project_;
  std::string commit_;
  bool has_tried_ = false;
  std::unique_ptr<Worktree> worktree_;
};

}  // namespace tidemark
