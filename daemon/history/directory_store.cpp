#include <filesystem>

#include "history/file_store.h"
#include "util/error.h"
#include "util/files.h"

namespace tidemark {
namespace {

class DirectoryStore final : public FileStore {
 public:
  explicit DirectoryStore(std::filesystem::path directory) : directory_(std::move(directory)) {}

  std::vector<std::string> list_names() override {
    std::vector<std::string> names;
    std::error_code error;
    std::filesystem::recursive_directory_iterator entry(directory_, error);
    if (error == std::errc::no_such_file_or_directory) return names;
    for (; !error && entry != decltype(entry)(); entry.increment(error)) {
      if (entry->path().filename() == "lost+found") entry.disable_recursion_pending();
      std::error_code removed;
      if (entry->is_regular_file(removed)) names.push_back(entry->path().lexically_relative(directory_));
    }
    if (error) throw Error("cannot list the store {}: {}", directory_.string(), error.message());
    return names;
  }

  std::vector<std::optional<std::string>> read_files(std::span<const std::string> names) override {
    std::vector<std::optional<std::string>> contents;
    for (const std::string& name : names) {
      try {
        contents.emplace_back(read_file(directory_ / name));
      } catch (const Error&) {
        if (std::filesystem::exists(directory_ / name)) throw;
        contents.emplace_back();
      }
    }
    return contents;
  }

  void apply_update(const StoreUpdate& update) override {
    for (const auto& [name, content] : update.added_files) write_file(directory_ / name, content);
    for (const std::string& name : update.removed_names) std::filesystem::remove(directory_ / name);
  }

 private:
  std::filesystem::path directory_;
};

}  // namespace

std::unique_ptr<FileStore> open_directory_store(const std::filesystem::path& directory) {
  return std::make_unique<DirectoryStore>(directory);
}

}  // namespace tidemark
