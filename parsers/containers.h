#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "parsers/artifact_error.h"
#include "parsers/stream.h"

namespace tidemark {

enum class Container { none, gzip, zip, tar };

Container detect_container(std::string_view head);

// A container that is truncated, corrupt or over a limit. Unlike a bad member, it invalidates the whole file.
class ContainerError : public std::runtime_error {
 public:
  explicit ContainerError(const ArtifactError& cause) : std::runtime_error(cause.what()), status_(cause.get_status()) {}
  [[nodiscard]] ArtifactError get_cause() const { return {status_, what()}; }

 private:
  ArtifactStatus status_;
};

// Called with the size of each unpacked block. It throws when a limit is exceeded.
using ByteMeter = std::function<void(std::size_t)>;

std::unique_ptr<Stream> gunzip(Stream& packed, ByteMeter meter);

std::string compress_gzip(std::string_view bytes);

// Calls `visit` for each entry of a zip or tar; `content` is null unless the entry is a regular file.
void for_each_member(Stream& archive, const ByteMeter& meter,
                     const std::function<void(const std::string& name, Stream* content)>& visit);

}  // namespace tidemark
