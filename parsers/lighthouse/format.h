#pragma once

#include "parsers/lighthouse/result.h"
#include "parsers/parse_result.h"

namespace tidemark {

// A Lighthouse result: bare, in the wrapper of the Node API or PageSpeed Insights, or as the steps of a user flow.
class LighthouseFormat {
 public:
  void read_field(json::Key key, json::Value& value, ParseResult& parsed);
  void finish(ParseResult& parsed);

 private:
  LighthouseResult bare_;
};

}  // namespace tidemark
