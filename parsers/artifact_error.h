#pragma once

#include <stdexcept>
#include <string>

#include "model/artifact.h"

namespace tidemark {

// Thrown inside the parsers when a file yields no run. The message never quotes the file's content.
class ArtifactError : public std::runtime_error {
 public:
  ArtifactError(ArtifactStatus status, const std::string& reason) : std::runtime_error(reason), status_(status) {}

  static ArtifactError create_ignored(const std::string& reason) { return {ArtifactStatus::ignored, reason}; }
  static ArtifactError create_incomplete(const std::string& reason) { return {ArtifactStatus::incomplete, reason}; }
  static ArtifactError create_rejected(const std::string& reason) { return {ArtifactStatus::rejected, reason}; }
  static ArtifactError create_not_a_file() { return create_rejected("it is not a regular file; replace it with one"); }

  [[nodiscard]] ArtifactStatus get_status() const { return status_; }

 private:
  ArtifactStatus status_;
};

}  // namespace tidemark
