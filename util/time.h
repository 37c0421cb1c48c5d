#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

namespace tidemark {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;
using SteadyClock = std::chrono::steady_clock;

Time now();

// Parses ISO 8601, RFC 2822, the output of `date` and `git log`, and Unix seconds or milliseconds. The default zone is
// UTC. Day-first and month-first dates are rejected as ambiguous.
std::optional<Time> parse_time(std::string_view text);
std::optional<Time> convert_unix_time(double number);  // Seconds or milliseconds.

// "250ms", "90s", "10m", "3h", "7d", "2w", or the unit as a word. A bare number is seconds.
std::optional<Duration> parse_duration(std::string_view text);

// Returns false as soon as a stop is requested.
bool sleep_unless_stopped(const std::stop_token& stop, Duration duration);

std::string format_time(Time time);              // 2027-01-02 08:41:17
std::string format_duration(Duration duration);  // 3 hours

}  // namespace tidemark
