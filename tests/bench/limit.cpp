// The least that any reader must do: read, unpack and index every file of a directory on every core, extracting
// nothing. usage: bench_limit DIRECTORY

#include <archive.h>
#include <simdjson.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

namespace {

constexpr std::size_t k_max_bytes = std::size_t{16} << 20U;

class Reader {
 public:
  bool read(const std::filesystem::path& path) {
    if (path.extension() == ".json" || path.extension() == ".html") {
      return index(std::ifstream(path, std::ios::binary).read(buffer_->data(), k_max_bytes).gcount());
    }
    archive* packed = archive_read_new();
    archive_read_support_filter_gzip(packed);
    archive_read_support_format_zip(packed);
    archive_read_support_format_raw(packed);
    bool is_read = archive_read_open_filename(packed, path.c_str(), 1U << 16U) == ARCHIVE_OK;
    for (archive_entry* entry = nullptr; is_read && archive_read_next_header(packed, &entry) == ARCHIVE_OK;) {
      is_read = index(archive_read_data(packed, buffer_->data(), k_max_bytes));
    }
    archive_read_free(packed);
    return is_read;
  }

 private:
  // In a page, the JSON is the first line that opens an object.
  bool index(std::ptrdiff_t size) {
    std::string_view text(buffer_->data(), std::max<std::ptrdiff_t>(size, 0));
    if (text.starts_with('<')) {
      text.remove_prefix(text.find('{'));
      text = text.substr(0, text.find('\n'));
    }
    return parser_.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING).error() ==
           simdjson::SUCCESS;
  }

  // On some processors, the kernel copies several times as fast to the start of a page.
  struct alignas(4096) Bytes : std::array<char, k_max_bytes + simdjson::SIMDJSON_PADDING> {};
  std::unique_ptr<Bytes> buffer_ = std::make_unique_for_overwrite<Bytes>();
  simdjson::ondemand::parser parser_;
};

}  // namespace

int main(int /*argc*/, char** argv) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(argv[1])) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  {
    std::vector<std::jthread> threads(std::thread::hardware_concurrency());
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        Reader reader;
        for (std::size_t i = next++; i < files.size(); i = next++) {
          if (!reader.read(files[i])) failed = true;
        }
      });
    }
  }
  return failed ? 1 : 0;
}
