#pragma once

// The daemon's control socket, `<database>.sock`. It needs no authentication: a request is one byte and an optional
// scope, and only makes the daemon do pending work earlier.

#include <functional>
#include <optional>
#include <string>

#include "util/files.h"
#include "util/time.h"

namespace tidemark {

enum class RequestType : char {
  state = 's',
  catch_up = 'c',
  scan = 'f',  // Like `catch_up`, but ignores inotify events and directory timestamps.
};

// The response to a successful `catch_up` or `scan`. Any other response is an error message.
constexpr std::string_view k_success_response = "ok";

// Returns a listening socket, and replaces one that an earlier daemon left.
FileDescriptor create_control_socket(const std::string& database);
void remove_control_socket(const std::string& database);

constexpr std::size_t k_max_request_bytes = 4096;

// Sends `request` to the daemon of `database`. `sync_scope` is a commit SHA, a path relative to the drop directory with
// a trailing slash, or empty for all. Calls `should_keep_waiting` once per second. Returns the response, or
// std::nullopt if the connection fails or `should_keep_waiting` returns false.
std::optional<std::string> send_daemon_request(const std::string& database, RequestType request,
                                               std::string_view sync_scope = {},
                                               const std::function<bool()>& should_keep_waiting = {});

}  // namespace tidemark
