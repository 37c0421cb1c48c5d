#include "parsers/lighthouse/format.h"

#include <algorithm>
#include <ranges>

#include "parsers/run.h"

namespace tidemark {
namespace {

using json::Value;

void add(LighthouseResult& result, std::string_view step, std::vector<Run>& runs, ParseResult& parsed) {
  if (!result.is_result()) return;
  parsed.has_report = true;
  parsed.capture_error([&] {
    if (auto run = result.create_run(step)) runs.push_back(std::move(*run));
  });
}

void read_flow(Value& steps, ParseResult& parsed) {
  std::vector<Run> flow;
  json::for_each_item(steps, [&](Value& step) {
    LighthouseResult result;
    std::string_view name;
    json::for_each_field(step, [&](json::Key key, Value& value) {
      if (key == "lhr") result = LighthouseResult::read(value);
      if (key == "name") name = json::get_text(value);
    });
    add(result, name, flow, parsed);
  });
  number_repeated_steps(flow);
  parsed.runs.append_range(flow | std::views::as_rvalue);
}

}  // namespace

void LighthouseFormat::read_field(json::Key key, Value& value, ParseResult& parsed) {
  if (key == "lhr" || key == "lighthouseResult") {
    LighthouseResult wrapped = LighthouseResult::read(value);
    add(wrapped, {}, parsed.runs, parsed);
  } else if (key == "steps") {
    read_flow(value, parsed);
  } else {
    bare_.read_field(key, value);
  }
}

void LighthouseFormat::finish(ParseResult& parsed) { add(bare_, {}, parsed.runs, parsed); }

}  // namespace tidemark
