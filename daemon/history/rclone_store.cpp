#include <fmt/ranges.h>

#include <ranges>

#include "history/file_store.h"
#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

namespace tidemark {
namespace {

class RcloneStore final : public FileStore {
 public:
  explicit RcloneStore(StoreLocation location) : location_(std::move(location)) {}

  std::vector<std::string> list_names() override {
    constexpr int k_directory_not_found = 3;
    const ProcessResult result =
        run_process({.arguments = {"rclone", "lsf", "--quiet", "--recursive", "--files-only", "--", location_.path}});
    if (result.exit_code == k_directory_not_found && result.output.empty()) return {};
    if (result.exit_code != 0) throw_process_error(result, "list the store " + location_.name);
    return split(result.output, "\n") | std::ranges::to<std::vector<std::string>>();
  }

  std::vector<std::optional<std::string>> read_files(std::span<const std::string> names) override {
    const TemporaryDirectory download;
    run_rclone(
        {"copy", "--files-from-raw=-", "--no-traverse", "--transfers=16", "--", location_.path, download.get_path()},
        fmt::format("{}\n", fmt::join(names, "\n")), "read");
    return open_directory_store(download.get_path())->read_files(names);
  }

  void apply_update(const StoreUpdate& update) override {
    // Some backends write in place, so the files get their names only once they are complete.
    const TemporaryDirectory upload;
    open_directory_store(upload.get_path())->apply_update({.added_files = update.added_files});
    const std::string staging = ".incoming/" + upload.get_path().filename().string();
    // rclone refuses to move a directory's content into its ancestor, so each project is moved on its own.
    for (const auto& entry : std::filesystem::directory_iterator(upload.get_path())) {
      const std::string project = entry.path().filename();
      const std::string staged = get_remote_path(join_path(staging, project));
      run_rclone({"copy", "--transfers=16", "--", entry.path(), staged}, "", "write");
      run_rclone({"move", "--transfers=16", "--no-traverse", "--", staged, get_remote_path(project)}, "", "write");
      run_process({.arguments = {"rclone", "rmdirs", "--", get_remote_path(staging)}});
    }
    if (!update.removed_names.empty()) {
      run_rclone({"delete", "--files-from-raw=-", "--", location_.path},
                 fmt::format("{}\n", fmt::join(update.removed_names, "\n")), "write");
    }
  }

 private:
  [[nodiscard]] std::string get_remote_path(const std::string& name) const {
    return location_.path + (location_.path.ends_with(':') || location_.path.ends_with('/') ? "" : "/") + name;
  }

  void run_rclone(std::vector<std::string> arguments, std::string_view input, std::string_view verb) const {
    arguments.insert(arguments.begin(), {"rclone", "--quiet"});
    run_or_throw({.arguments = std::move(arguments), .input = input},
                 fmt::format("{} the store {}", verb, location_.name));
  }

  StoreLocation location_;
};

}  // namespace

std::unique_ptr<FileStore> open_rclone_store(const StoreLocation& location) {
  return std::make_unique<RcloneStore>(location);
}

}  // namespace tidemark
