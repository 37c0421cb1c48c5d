// Preloaded into the real binary. Each fault is on while a file of its name is in the directory $TIDEMARK_FAULTS.

#include <dlfcn.h>
#include <sys/types.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

std::filesystem::path switch_file(const std::string& name) {
  return std::filesystem::path(std::getenv("TIDEMARK_FAULTS")) / name;
}

bool is_on(const char* fault) { return access(switch_file(fault).c_str(), F_OK) == 0; }

std::filesystem::path get_path(int fd) {
  std::error_code closed;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd), closed);
}

template <class Function>
Function* real(Function* /*type*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones.
extern "C" {

int inotify_add_watch(int fd, const char* path, std::uint32_t mask) {
  return is_on("no-watches") ? fail_with(ENOSPC) : real(inotify_add_watch, "inotify_add_watch")(fd, path, mask);
}

ssize_t pwrite64(int fd, const void* bytes, size_t size, off64_t offset) {
  // The file "kill" holds the number of the write at which the process dies.
  static int writes = 0;
  if (int fatal = 0; is_on("kill") && std::ifstream(switch_file("kill")) >> fatal && ++writes == fatal) raise(SIGKILL);
  return is_on("full-disk") ? fail_with(ENOSPC) : real(pwrite64, "pwrite64")(fd, bytes, size, offset);
}

ssize_t pread(int fd, void* bytes, size_t size, off_t offset) {
  if (get_path(fd).filename() == "slow.json" && is_on("hang")) {
    std::ofstream(switch_file("hanging")).flush();
    while (is_on("hang")) usleep(10'000);
  }
  return real(pread, "pread")(fd, bytes, size, offset);
}

// Keeps what a power cut would leave of the write-ahead log: what it held at its last sync.
int fdatasync(int fd) {
  if (const auto path = get_path(fd); is_on("power-cut") && path.string().ends_with("-wal")) {
    std::filesystem::copy_file(path, switch_file("synced-wal"), std::filesystem::copy_options::overwrite_existing);
  }
  return real(fdatasync, "fdatasync")(fd);
}

int fsync(int fd) { return fdatasync(fd); }  // Some builds of SQLite call this one.
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
