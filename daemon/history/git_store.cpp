// The ref points to a commit without parents, which each update replaces by compare-and-swap. A removed file therefore
// leaves no history. The work is done in a temporary partial clone, which downloads only the files that are read.

#include <fmt/format.h>

#include <chrono>
#include <random>
#include <thread>

#include "history/file_store.h"
#include "util/error.h"
#include "util/files.h"
#include "util/process.h"
#include "util/text.h"
#include "util/time.h"

namespace tidemark {
namespace {

constexpr std::string_view k_null_separator("\0", 1);

// Returns the environment that gives another repository the checkout's remote and credentials, and no other settings.
std::map<std::string, std::string> create_git_variables() {
  std::map<std::string, std::string> variables = {{"GIT_CONFIG_GLOBAL", "/dev/null"}, {"GIT_CONFIG_NOSYSTEM", "1"}};
  int count = 0;
  const auto add_setting = [&](std::string_view key, std::string_view value) {
    variables[fmt::format("GIT_CONFIG_KEY_{}", count)] = key;
    variables[fmt::format("GIT_CONFIG_VALUE_{}", count)] = value;
    variables["GIT_CONFIG_COUNT"] = std::to_string(++count);
  };
  constexpr std::string_view k_action = "use the store git, which needs the remote 'origin'";
  add_setting("remote.origin.url", trim(run_or_throw({.arguments = {"git", "remote", "get-url", "origin"}}, k_action)));
  add_setting("remote.origin.pushurl",
              trim(run_or_throw({.arguments = {"git", "remote", "get-url", "--push", "origin"}}, k_action)));
  add_setting("gc.auto", "0");
  add_setting("maintenance.auto", "false");
  const std::string settings =
      capture_output({"git", "config", "--null", "--get-regexp",
                      R"(^(http|credential|protocol|safe|ssh)\.|^core\.(sshcommand|askpass)$)"})
          .value_or("");
  for (const auto setting : split(settings, k_null_separator)) {
    const std::size_t newline = setting.find('\n');
    add_setting(setting.substr(0, newline), newline == std::string_view::npos ? "true" : setting.substr(newline + 1));
  }
  return variables;
}

class GitStore final : public FileStore {
 public:
  explicit GitStore(std::string ref) : ref_(std::move(ref)), variables_(create_git_variables()) {
    const auto query_checkout = [](const char* option) {
      return std::string(trim(run_or_throw({.arguments = {"git", "rev-parse", option}}, "query the repository")));
    };
    checkout_root_ = query_checkout("--show-toplevel");
    run_git({"init", "--quiet", "--bare", "--template=", "--object-format=" + query_checkout("--show-object-format")});
  }

  std::vector<std::string> list_names() override {
    fetch_tip();
    object_ids_.clear();
    std::vector<std::string> names;
    if (tip_.empty()) return names;
    const std::string listing = run_git({"ls-tree", "-r", "-z", tip_});
    for (const auto entry : split(listing, k_null_separator)) {  // "<mode> blob <id>\t<name>"
      const std::size_t tab = entry.find('\t');
      object_ids_[names.emplace_back(entry.substr(tab + 1))] = split(entry.substr(0, tab), " ").at(2);
    }
    return names;
  }

  std::vector<std::optional<std::string>> read_files(std::span<const std::string> names) override {
    std::string ids;
    for (const std::string& name : names) ids.append(object_ids_.at(name)) += '\n';
    // Otherwise cat-file would fetch each object on its own.
    run_process(create_command({"-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags",
                                "--filter=blob:none", "--stdin", "origin"},
                               ids));
    const std::string output = run_git({"cat-file", "--batch=%(objectsize)"}, ids);
    std::vector<std::optional<std::string>> contents;
    for (std::string_view rest = output; contents.size() < names.size();) {
      const std::size_t newline = rest.find('\n');
      const auto size = parse_number(rest.substr(0, newline));
      if (!size) throw Error("cannot read {} from {}", names[contents.size()], ref_);
      contents.emplace_back(rest.substr(newline + 1, static_cast<std::size_t>(*size)));
      rest.remove_prefix(newline + contents.back()->size() + 2);
    }
    return contents;
  }

  void apply_update(const StoreUpdate& update) override {
    constexpr int k_max_push_count = 100;
    constexpr int k_max_unexplained_failure_count = 3;
    std::random_device random;
    for (int push_count = 1, unexplained_failure_count = 0;; ++push_count) {
      create_commit(update);
      const ProcessResult push =
          run_process(create_command({"push", "--quiet", "--thin", fmt::format("--force-with-lease={}:{}", ref_, tip_),
                                      "origin", "refs/next:" + ref_}));
      if (push.exit_code == 0) {
        tip_ = trim(run_git({"rev-parse", "refs/next"}));
        return;
      }
      std::this_thread::sleep_for(Duration(std::uniform_int_distribution(0, 300)(random)));
      if (!fetch_tip()) ++unexplained_failure_count;
      if (push_count == k_max_push_count || unexplained_failure_count == k_max_unexplained_failure_count)
        throw_process_error(push, "push to " + ref_);
    }
  }

 private:
  [[nodiscard]] Command create_command(std::vector<std::string> arguments, std::string_view input = {}) const {
    arguments.insert(arguments.begin(), {"git", "--git-dir=" + clone_.get_path().string()});
    // A remote's relative path starts at the checkout's root.
    return {.arguments = std::move(arguments), .directory = checkout_root_, .variables = variables_, .input = input};
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): some commands have no output.
  std::string run_git(std::vector<std::string> arguments, std::string_view input = {}) const {
    return run_or_throw(create_command(std::move(arguments), input), "use the store " + ref_);
  }

  // Returns true if the ref has moved.
  bool fetch_tip() {
    const std::string listing = run_git({"ls-remote", "origin", ref_});
    const std::string remote_tip = listing.substr(0, listing.find('\t'));
    if (remote_tip == tip_) return false;
    tip_.clear();
    if (remote_tip.empty()) return true;
    // Only a thin push from a shallow clone omits the objects that the remote's unrelated commit has.
    run_git({"fetch", "--quiet", "--no-tags", "--depth=1", "--filter=blob:none", "origin", "+" + ref_ + ":refs/tip"});
    tip_ = trim(run_git({"rev-parse", "refs/tip"}));
    return true;
  }

  void create_commit(const StoreUpdate& update) const {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(now()).time_since_epoch().count();
    std::string script = fmt::format(
        "commit refs/next\ncommitter tidemark <> {} +0000\ndata <<END\nPerformance history\nEND\n", seconds);
    if (!tip_.empty()) script += fmt::format("M 040000 {} \"\"\n", trim(run_git({"rev-parse", tip_ + "^{tree}"})));
    for (const auto& [name, content] : update.added_files)
      script += fmt::format("M 100644 inline {}\ndata {}\n{}\n", name, content.size(), content);
    for (const std::string& name : update.removed_names) script += fmt::format("D {}\n", name);
    run_git({"fast-import", "--quiet", "--force"}, script);
  }

  std::string ref_;
  std::map<std::string, std::string> variables_;
  TemporaryDirectory clone_;
  std::filesystem::path checkout_root_;
  std::string tip_;  // The remote's commit when it was last seen; empty if the ref did not exist.
  std::map<std::string, std::string> object_ids_;
};

}  // namespace

std::unique_ptr<FileStore> open_git_store(const std::string& ref) { return std::make_unique<GitStore>(ref); }

}  // namespace tidemark
