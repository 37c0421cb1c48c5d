#include "ci/git.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/commit.h"
#include "util/files.h"
#include "util/log.h"
#include "util/process.h"
#include "util/text.h"

namespace tidemark {
namespace {

std::vector<std::string> parse_header_values(std::string_view raw_commits, std::string_view key) {
  std::vector<std::string> values;
  for (const auto line : split(raw_commits, "\n")) {
    if (line.starts_with(key)) values.emplace_back(split(line, " ").at(1));
  }
  return values;
}

}  // namespace

Git::Git(std::filesystem::path directory) : directory_(std::move(directory)), root_(directory_) {
  for (const auto& ancestor : list_directories_up_to(directory_, "/")) {
    std::error_code error;
    exists_ = std::filesystem::exists(ancestor / ".git", error);
    if (!exists_) continue;
    root_ = ancestor;
    break;
  }
  head_ = trim(run({"rev-parse", "--verify", "HEAD"}));
  if (exists_ && head_.empty()) {
    log("git cannot tell what is checked out in {}; try `git status` there", root_.string());
    exists_ = false;
  }
}

std::string Git::run(std::vector<std::string> arguments, std::string_view input) const {
  if (!exists_) return {};
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks", "-C", root_.string()});
  return capture_output(std::move(arguments), input).value_or("");
}

std::string Git::get_branch() const { return escape_bytes(trim(run({"symbolic-ref", "--quiet", "HEAD"}))); }

bool Git::has_changes() const { return !run({"status", "--porcelain", "--untracked-files=no"}).empty(); }

std::vector<std::string> Git::list_parents(const std::string& commit) const {
  return parse_header_values(run({"rev-list", "--pretty=raw", "--max-count=1", commit, "--"}), "parent ");
}

std::vector<std::string> Git::list_first_parents(const std::string& commit) const {
  // The raw format names the parent that a shallow clone lacks.
  const std::string text = run({"rev-list", "--pretty=raw", "--first-parent", "--max-count=25", commit, "--"});
  auto commits = parse_header_values(text, "commit ");
  if (commits.empty()) return {};
  const auto last_parents =
      parse_header_values(std::string_view(text).substr(text.rfind("commit " + commits.back() + '\n')), "parent ");
  if (!last_parents.empty()) commits.push_back(last_parents.front());
  commits.erase(commits.begin());
  return commits;
}

std::string Git::find_merge_base(const std::string& commit, const std::string& target) const {
  for (const std::string& branch :
       {target, std::string("main"), std::string("master"), std::string("trunk"), std::string("HEAD")}) {
    if (branch.empty()) continue;
    std::string merge_base(trim(run({"merge-base", commit, "refs/remotes/origin/" + branch})));
    if (merge_base.empty() && branch != "HEAD") merge_base = trim(run({"merge-base", commit, "refs/heads/" + branch}));
    if (!merge_base.empty()) return merge_base;
  }
  return {};
}

std::vector<std::string> Git::list_commits_between(const std::string& good, const std::string& bad) const {
  const std::string text = run({"rev-list", "--first-parent", "--reverse", good + ".." + bad, "--"});
  return split(text, "\n") | std::ranges::to<std::vector<std::string>>();
}

std::optional<std::string> Git::read_file_at(const std::string& commit, const std::filesystem::path& path) const {
  const std::string object = fmt::format("{}:{}", commit, path.lexically_relative(root_).string());
  if (run({"rev-parse", "--verify", "--quiet", object}).empty()) return std::nullopt;
  return run({"cat-file", "blob", object});
}

std::string Git::guess_default_branch() const {
  const std::string remote_head(trim(run({"symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"})));
  if (!remote_head.empty()) return normalize_branch(escape_bytes(remote_head));
  for (const std::string branch : {"main", "master", "trunk"}) {
    if (!run({"show-ref", "refs/heads/" + branch, "refs/remotes/origin/" + branch}).empty()) return branch;
  }
  return normalize_branch(get_branch());
}

std::string Git::get_remote_url() const { return std::string(trim(run({"remote", "get-url", "origin"}))); }

void Git::fetch(const std::string& refspec, int depth) const {
  std::vector<std::string> arguments = {"fetch", "--quiet", "--no-tags", "origin", refspec};
  // A depth would make a complete clone shallow.
  if (trim(run({"rev-parse", "--is-shallow-repository"})) == "true")
    arguments.push_back(fmt::format("--depth={}", depth));
  std::ignore = run(std::move(arguments));
}

void Git::fetch_commit(const std::string& commit, int depth) const {
  if (run({"rev-parse", "--verify", "--quiet", fmt::format("{}~{}^{{commit}}", commit, depth - 1)}).empty())
    fetch(commit, depth);
}

void Git::fetch_branch(const std::string& branch) const {
  constexpr int k_depth = 100;
  fetch(fmt::format("+refs/heads/{0}:refs/remotes/origin/{0}", branch), k_depth);
}

std::map<std::string, std::set<std::string>> Git::list_files(std::span<const std::string> commits,
                                                             std::span<const std::string> directories) const {
  std::string queries;
  for (const std::string& commit : commits) {
    queries += commit + "^{tree}\n";
    for (const std::string& directory : directories) queries += fmt::format("{}:{}\n", commit, directory);
  }
  const std::string text = run({"cat-file", "--batch-check=%(objectname)"}, queries);
  const auto responses = split(text, "\n");
  std::map<std::string, std::set<std::string>> files;
  if (responses.size() != commits.size() * (directories.size() + 1)) return files;

  std::map<std::string_view, std::string> listings;  // Most commits share a tree.
  auto response = responses.begin();
  for (const std::string& commit : commits) {
    const auto trees = std::span(response, directories.size() + 1);
    response += std::ssize(trees);
    if (trees.front().contains(" ")) continue;  // "... missing"
    auto& names = files[commit];
    for (const auto tree : trees.subspan(1)) {
      if (tree.contains(" ")) continue;
      if (!listings.contains(tree)) listings[tree] = run({"ls-tree", "-z", "--name-only", std::string(tree)});
      for (const auto name : split(listings[tree], {"\0", 1})) names.insert(escape_bytes(name));
    }
  }
  return files;
}

}  // namespace tidemark
