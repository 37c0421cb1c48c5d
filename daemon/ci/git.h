#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tidemark {

// Queries a repository through the git executable. A query that fails returns an empty value.
class Git {
 public:
  // Opens the repository that contains `directory`, if there is one.
  explicit Git(std::filesystem::path directory = std::filesystem::current_path());

  [[nodiscard]] const std::filesystem::path& get_directory() const { return directory_; }

  // Returns the repository root, or the working directory outside a repository.
  [[nodiscard]] const std::filesystem::path& get_root() const { return root_; }
  [[nodiscard]] const std::string& get_head() const { return head_; }
  [[nodiscard]] std::string get_branch() const;
  [[nodiscard]] bool has_changes() const;

  // Also works at the boundary of a shallow clone, which has only the parents' SHAs.
  [[nodiscard]] std::vector<std::string> list_parents(const std::string& commit) const;

  // Returns up to 25 first-parent ancestors of `commit`, nearest first.
  [[nodiscard]] std::vector<std::string> list_first_parents(const std::string& commit) const;

  // Returns the merge base of `commit` with `target` or with a usual base branch.
  [[nodiscard]] std::string find_merge_base(const std::string& commit, const std::string& target) const;

  // Returns the file names in `directories` for each of `commits` that the clone has.
  [[nodiscard]] std::map<std::string, std::set<std::string>> list_files(std::span<const std::string> commits,
                                                                        std::span<const std::string> directories) const;

  // Returns the first-parent commits after `good` up to and including `bad`, oldest first.
  [[nodiscard]] std::vector<std::string> list_commits_between(const std::string& good, const std::string& bad) const;

  // Returns the content of `path`, which is absolute, in `commit`.
  [[nodiscard]] std::optional<std::string> read_file_at(const std::string& commit,
                                                        const std::filesystem::path& path) const;

  // Returns origin's default branch, or else a usual base branch that exists, or else the current branch.
  [[nodiscard]] std::string guess_default_branch() const;
  [[nodiscard]] std::string get_remote_url() const;

  // Fetches `commit` from origin if the clone lacks it, or lacks `depth` commits of its history.
  void fetch_commit(const std::string& commit, int depth = 1) const;
  // Updates origin/`branch`.
  void fetch_branch(const std::string& branch) const;

 private:
  void fetch(const std::string& refspec, int depth) const;
  [[nodiscard]] std::string run(std::vector<std::string> arguments, std::string_view input = {}) const;

  std::filesystem::path directory_, root_;
  std::string head_;
  bool exists_ = false;
};

}  // namespace tidemark
