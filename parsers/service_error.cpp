#include "parsers/service_error.h"

#include <fmt/format.h>

namespace tidemark {

void ServiceErrorFormat::read_field(json::Key key, json::Value& value, ParseResult& /*unused*/) {
  has_other_fields_ |=
      key != "error" && key != "data" && key != "version" && key != "statusCode" && key != "statusText";
  if (key != "error") return;
  if (json::is_string(value)) {
    if (!json::get_text(value).empty()) code_ = "";
    return;
  }
  json::for_each_field(value, [&](json::Key name, json::Value& field) {
    if (name == "message" && !code_) code_ = "";
    if (name == "code") code_ = fmt::format(" (code {})", json::get_number(field).value_or(0));
  });
}

void ServiceErrorFormat::finish(ParseResult& parsed) const {
  if (!code_ || has_other_fields_ || !parsed.runs.empty() || parsed.first_error) return;
  parsed.first_error =
      ArtifactError::create_rejected(fmt::format("it is a service's error answer{}; run the test again", *code_));
}

}  // namespace tidemark
