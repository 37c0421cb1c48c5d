#pragma once

#include <optional>
#include <string>

#include "parsers/json.h"
#include "parsers/parse_result.h"

namespace tidemark {

// An error response of a testing service.
class ServiceErrorFormat {
 public:
  void read_field(json::Key key, json::Value& value, ParseResult& parsed);
  void finish(ParseResult& parsed) const;

 private:
  // The error's text may quote a key or a URL, so only its code is kept.
  std::optional<std::string> code_;
  bool has_other_fields_ = false;  // Then it is another tool's file that happens to have an `error`.
};

}  // namespace tidemark
