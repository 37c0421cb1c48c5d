#pragma once

#include <algorithm>
#include <ranges>

#include "parsers/parse_result.h"
#include "parsers/webpagetest/result.h"

namespace tidemark {

// A response of jsonResult.php, with or without its envelope, or the hosted export.
class WebPageTestFormat {
 public:
  void read_field(json::Key key, json::Value& value, ParseResult& /*unused*/) { result_.read_field(key, value); }

  void finish(ParseResult& parsed) {
    parsed.capture_error([&] { parsed.runs.append_range(result_.create_runs() | std::views::as_rvalue); });
  }

 private:
  WebPageTestResult result_;
};

}  // namespace tidemark
