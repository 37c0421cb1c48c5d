#pragma once

#include <cstdint>
#include <string_view>

#include "parsers/stream.h"

namespace tidemark {

// Returns all of `stream`, followed by json::k_padding bytes. The result is valid until this thread's next call. Throws
// ArtifactError above `max_bytes`.
std::string_view read_all(Stream& stream, std::uint64_t max_bytes);

}  // namespace tidemark
