#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/label.h"

namespace tidemark {

// Returns the value of an environment variable, or "" if it is not set.
using Environment = std::function<std::string(const char* name)>;

// The build that GitHub Actions, GitLab CI or Jenkins describes in its environment.
struct CiJob {
  std::string sha;   // Empty if the system names only the tip of the base branch.
  std::string head;  // The head commit of a pull request. `sha` may be a merge of it.
  std::string branch;
  bool may_be_base = false;            // False for a pull request or a tag, even from a fork's `main`.
  std::vector<std::string> ancestors;  // The ancestors of `sha`, nearest first.
  std::string target;                  // The branch that a pull request is to be merged into.
  std::string default_branch;
  std::string id, url;
};

// Returns std::nullopt outside a known CI system. `github_event` is the content of $GITHUB_EVENT_PATH, or empty.
std::optional<CiJob> detect_ci_job(const Environment& environment, const std::string& github_event);

}  // namespace tidemark
