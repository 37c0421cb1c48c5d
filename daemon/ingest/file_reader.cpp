#include "ingest/file_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "util/files.h"
#include "util/hash.h"

namespace tidemark {
namespace {

using namespace std::chrono_literals;

// Runs a system call that may hang on a network mount, and throws if it fails.
template <class Call>
auto call_with_watchdog(BlockedSince& blocked, const Call& call) {
  blocked.store(SteadyClock::now(), std::memory_order_relaxed);
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  const int error = errno;
  blocked.store({}, std::memory_order_relaxed);
  if (result < 0) throw std::system_error(error, std::generic_category());
  return result;
}

// read() rather than mmap(): touching a mapped file after an uploader has truncated it kills the process.
class FileStream final : public Stream {
 public:
  FileStream(const std::string& path, BlockedSince& blocked)
      : blocked_(blocked),
        file_(call_with_watchdog(blocked,
                                 [&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK); })),
        opened_(read_status()) {}

  [[nodiscard]] struct stat read_status() const {
    struct stat current{};
    call_with_watchdog(blocked_, [&] { return fstat(file_.get(), &current); });
    return current;
  }
  [[nodiscard]] const struct stat& get_initial_status() const { return opened_; }
  [[nodiscard]] std::optional<std::uint64_t> size() const override { return opened_.st_size; }
  [[nodiscard]] bool can_seek() const override { return true; }

 private:
  std::size_t fetch(char* buffer, std::size_t size, std::uint64_t offset) override {
    if (offset >= this->size()) return 0;
    return call_with_watchdog(blocked_, [&] { return pread(file_.get(), buffer, size, static_cast<off_t>(offset)); });
  }

  BlockedSince& blocked_;
  FileDescriptor file_;
  struct stat opened_;
};

void read_or_throw(const std::string& path, const Limits& limits, BlockedSince& blocked, ParsedFile& parsed_file) {
  FileStream file(path, blocked);
  const struct stat& status = file.get_initial_status();
  if (!S_ISREG(status.st_mode)) throw ArtifactError::create_not_a_file();
  const std::int64_t stat_hash = compute_stat_hash(status, parsed_file.name);
  try {
    parsed_file.contents = parse_artifact(file, parsed_file.name, limits);
  } catch (const std::bad_alloc&) {
    parsed_file.contents = create_error_contents(
        parsed_file.name, ArtifactError::create_incomplete("there was not enough memory to read it"));
    return;
  }
  if (compute_stat_hash(file.read_status(), parsed_file.name) != stat_hash)
    throw ArtifactError::create_incomplete("it changed while it was read");
  if (!is_bad(parsed_file.contents.front().status) || !is_recently_changed(status)) parsed_file.stat_hash = stat_hash;
}

}  // namespace

std::int64_t compute_stat_hash(const struct stat& status, std::string_view name) {
  Hash hash;
  hash.add(status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  // A `done` file that is only chowned or moved does not count as rewritten.
  if (name != k_done_name) hash.add(status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec, status.st_mode);
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(hash.value()) >> 1U | 1U);
}

std::int64_t compute_stat_hash(const std::string& path, std::string_view name) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 ? compute_stat_hash(status, name) : 0;
}

Time get_change_time(const struct stat& status) {
  return Time(1s * status.st_ctim.tv_sec + 1ms * (status.st_ctim.tv_nsec / 1'000'000));
}

bool is_recently_changed(const struct stat& status) {
  // A file system with one-second timestamps needs a longer margin.
  const Duration margin = status.st_ctim.tv_nsec == 0 ? 2s : 20ms;
  return abs(now() - get_change_time(status)) < margin;
}

ArtifactError create_read_error(int error) {
  if (error == EACCES || error == EPERM) {
    return ArtifactError::create_rejected("permission to read it is denied; give tidemark's user or group access");
  }
  return ArtifactError::create_incomplete("it could not be read: " + describe_errno(error));
}

void read_and_parse_file(const std::string& path, const Limits& limits, BlockedSince& blocked,
                         ParsedFile& parsed_file) {
  parsed_file.stat_hash = 0;
  try {
    read_or_throw(path, limits, blocked, parsed_file);
  } catch (const ArtifactError& cause) {
    parsed_file.contents = create_error_contents(parsed_file.name, cause);
  } catch (const std::system_error& failure) {
    const int error = failure.code().value();
    parsed_file.contents =
        error == ENOENT ? ArtifactContents() : create_error_contents(parsed_file.name, create_read_error(error));
  } catch (const std::exception& failure) {
    parsed_file.contents = create_error_contents(
        parsed_file.name, ArtifactError::create_incomplete(fmt::format("tidemark failed on it: {}", failure.what())));
  }
}

}  // namespace tidemark
