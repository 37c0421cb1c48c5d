#include "measure/lazy_build.h"

#include "model/commit.h"
#include "util/error.h"
#include "util/log.h"
#include "util/process.h"

namespace tidemark {

std::optional<std::filesystem::path> LazyBuild::get_directory() {
  const std::string& build_command = project_.settings.measure.build_command;
  if (!std::exchange(has_tried_, true) && !commit_.empty() && !build_command.empty()) {
    project_.report_progress(fmt::format("building {}", shorten_sha(commit_)));
    try {
      auto worktree = std::make_unique<Worktree>(project_.git, commit_);
      run_or_throw(
          {.arguments = {"sh", "-c", build_command}, .directory = worktree->get_directory(), .shows_output = true},
          "build " + shorten_sha(commit_));
      worktree_ = std::move(worktree);
    } catch (const Error& error) {
      log("{}", error.what());
    }
  }
  return worktree_ ? std::optional(worktree_->get_directory()) : std::nullopt;
}

}  // namespace tidemark
