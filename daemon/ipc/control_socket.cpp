#include "ipc/control_socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include "util/error.h"

namespace tidemark {
namespace {

std::string get_socket_path(const std::string& database) { return database + ".sock"; }

// sun_path holds only 108 bytes, so a longer path is addressed through a file descriptor of its directory.
bool call_with_address(const std::string& database, const FileDescriptor& socket,
                       int (*call)(int, const sockaddr*, socklen_t)) {
  const std::filesystem::path path = get_socket_path(database);
  const FileDescriptor directory(open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::string normalized = path.string().size() < sizeof address.sun_path
                                     ? path.string()
                                     : fmt::format("/proc/self/fd/{}/{}", directory.get(), path.filename().string());
  normalized.copy(address.sun_path, sizeof address.sun_path - 1);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

FileDescriptor create_socket() {
  return FileDescriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

}  // namespace

FileDescriptor create_control_socket(const std::string& database) {
  remove_control_socket(database);
  FileDescriptor socket = create_socket();
  if (!call_with_address(database, socket, bind) || chmod(get_socket_path(database).c_str(), 0666) != 0 ||
      listen(socket.get(), SOMAXCONN) != 0) {
    throw Error("cannot listen on {}: {}", get_socket_path(database), describe_errno());
  }
  return socket;
}

void remove_control_socket(const std::string& database) { unlink(get_socket_path(database).c_str()); }

std::optional<std::string> send_daemon_request(const std::string& database, RequestType request,
                                               std::string_view sync_scope,
                                               const std::function<bool()>& should_keep_waiting) {
  const FileDescriptor socket = create_socket();
  const std::string text = static_cast<char>(request) + std::string(sync_scope.substr(0, k_max_request_bytes - 1));
  if (!call_with_address(database, socket, connect) || send(socket.get(), text.data(), text.size(), MSG_NOSIGNAL) < 0) {
    return std::nullopt;
  }
  for (pollfd waiting{socket.get(), POLLIN, 0}; poll(&waiting, 1, 1000) != 1;) {
    if (!should_keep_waiting || !should_keep_waiting()) return std::nullopt;
  }
  std::array<char, 4096> response{};
  const auto size = recv(socket.get(), response.data(), response.size(), 0);
  if (size <= 0) return std::nullopt;
  return std::string(response.data(), static_cast<std::size_t>(size));
}

}  // namespace tidemark
