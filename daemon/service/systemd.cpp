#include "service/systemd.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstddef>
#include <string>

#include "util/environment.h"
#include "util/files.h"
#include "util/text.h"

namespace tidemark {

void notify_systemd(std::string_view message) {
  const std::string path = get_environment_variable("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path.starts_with('@')) address.sun_path[0] = '\0';  // An abstract address.
  const FileDescriptor sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(sender.get(), message.data(), message.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

std::optional<Duration> get_watchdog_timeout() {
  const auto microseconds = parse_number(get_environment_variable("WATCHDOG_USEC"));
  if (!microseconds || *microseconds <= 0) return std::nullopt;
  return Duration(static_cast<Duration::rep>(std::min(*microseconds, 1e15) / 1000));
}

}  // namespace tidemark
