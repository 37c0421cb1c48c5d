#include "storage/lock_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "util/error.h"
#include "util/time.h"

namespace tidemark::storage {
namespace {

using namespace std::chrono_literals;

// Each slot locks one byte. A writer acquires the turnstile first, so that a daemon with a backlog cannot starve a
// waiting command.
enum class Slot : off_t { writer, turnstile, daemon };

constexpr Duration k_lock_timeout = 10min;

flock create_lock_range(Slot slot, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(slot), .l_len = 1, .l_pid = 0};
}

bool set_lock(const FileDescriptor& file, Slot slot, short type) {
  flock range = create_lock_range(slot, type);
  return fcntl(file.get(), F_OFD_SETLK, &range) == 0;
}

}  // namespace

LockFile::LockFile(const std::string& database)
    : path_(database + ".lock"), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)) {
  if (!file_) throw Error("cannot open {}: {}", path_, describe_errno());
  // Like SQLite's side files, it gets the database's owner, so that a command run by root does not lock the service
  // out.
  struct stat owner{};
  struct stat own{};
  if (stat(database.c_str(), &owner) != 0 || fstat(file_.get(), &own) != 0 || own.st_nlink != 1) return;
  if (own.st_mode != owner.st_mode) fchmod(file_.get(), owner.st_mode & 0666U);
  if (own.st_uid != owner.st_uid || own.st_gid != owner.st_gid) {
    std::ignore = fchown(file_.get(), owner.st_uid, owner.st_gid);
  }
}

void LockFile::lock() {
  const auto deadline = SteadyClock::now() + k_lock_timeout;
  for (const Slot slot : {Slot::turnstile, Slot::writer}) {
    while (!set_lock(file_, slot, F_WRLCK)) {
      if (SteadyClock::now() > deadline) {
        set_lock(file_, Slot::turnstile, F_UNLCK);
        throw Error("another tidemark has held {} for {}; stop it and try again", path_,
                    format_duration(k_lock_timeout));
      }
      std::this_thread::sleep_for(1ms);
    }
  }
  set_lock(file_, Slot::turnstile, F_UNLCK);
}

bool LockFile::try_lock() { return set_lock(file_, Slot::writer, F_WRLCK); }

void LockFile::unlock() { set_lock(file_, Slot::writer, F_UNLCK); }

bool LockFile::claim_for_daemon() { return set_lock(file_, Slot::daemon, F_WRLCK); }

bool LockFile::is_daemon_running(const std::string& database) {
  const FileDescriptor file(open((database + ".lock").c_str(), O_RDONLY | O_CLOEXEC));
  flock range = create_lock_range(Slot::daemon, F_RDLCK);
  return file && fcntl(file.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace tidemark::storage
