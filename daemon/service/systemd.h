#pragma once

// The sd_notify protocol. libsystemd would bring six more libraries for this one datagram.

#include <optional>
#include <string_view>

#include "util/time.h"

namespace tidemark {

// Does nothing unless systemd has started us.
void notify_systemd(std::string_view message);

// Returns the watchdog timeout, if systemd has set one.
std::optional<Duration> get_watchdog_timeout();

}  // namespace tidemark
