#include "ci/worktree.h"

#include "model/commit.h"
#include "util/log.h"
#include "util/process.h"

namespace tidemark {

Worktree::Worktree(const Git& git, const std::string& commit)
    : repository_(git.get_root()),
      root_(parent_.get_path() / "checkout"),
      directory_(git.get_directory() == repository_ ? root_
                                                    : root_ / git.get_directory().lexically_relative(repository_)) {
  git.fetch_commit(commit);
  run_or_throw({.arguments = {"git", "-c", "core.hooksPath=/dev/null", "worktree", "add", "--detach", root_, commit},
                .directory = repository_},
               "check out " + shorten_sha(commit));
}

Worktree::~Worktree() {
  try {
    run_or_throw({.arguments = {"git", "worktree", "remove", "--force", root_}, .directory = repository_},
                 "remove the temporary worktree");
  } catch (const std::exception& error) {
    log("{}", error.what());
  }
}

}  // namespace tidemark
