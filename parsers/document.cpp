#include "parsers/document.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "parsers/formats.h"
#include "parsers/json.h"
#include "util/text.h"

namespace tidemark {
namespace {

using json::Value;

// Results are identified by their JSON path, because wrappers have similar fields elsewhere.
void read_entry(Value& entry, ParseResult& whole) {
  ParseResult parsed;
  std::apply(
      [&](auto&&... formats) {
        json::for_each_field(entry,
                             [&](json::Key key, Value& value) { (formats.read_field(key, value, parsed), ...); });
        (formats.finish(parsed), ...);
      },
      Formats());
  whole.runs.append_range(parsed.runs | std::views::as_rvalue);
  if (!whole.first_error) whole.first_error = parsed.first_error;
  whole.has_report |= parsed.has_report;
}

void read_one(std::string_view bytes, ParseResult& parsed) {
  json::read_document(bytes, [&](Value& root) {
    if (!json::is_array(root)) return read_entry(root, parsed);
    json::for_each_item(root, [&](Value& item) { read_entry(item, parsed); });
  });
}

// Accepts one document, one document per line, or one document followed by script output such as "Done in 12s".
ParseResult read_documents(std::string_view bytes) {
  ParseResult parsed;
  std::string_view rest = trim(strip_bom(bytes));
  try {
    read_one(bytes, parsed);
    return parsed;
  } catch (const ArtifactError&) {
    if (json::measure_first_document(rest).value_or(rest.size()) == rest.size() || rest.ends_with('\0')) throw;
  }
  parsed = {};
  while (const auto length = json::measure_first_document(rest)) {
    read_one(rest.substr(0, *length), parsed);
    rest = trim(rest.substr(*length));
  }
  const bool may_hold_more = rest.find_first_of("{}\"") != std::string_view::npos;
  const bool is_other_tools = parsed.runs.empty() && !rest.contains("lighthouseVersion") && !rest.contains("firstView");
  if (!may_hold_more || is_other_tools) return parsed;
  if (rest.starts_with('{')) throw ArtifactError::create_incomplete("its last JSON document is cut short");
  throw ArtifactError::create_rejected("more text follows the JSON; put one report in each file, or on each line");
}

// memmem is several times as fast as string_view::find on text that is full of the needle's first letter.
std::size_t find_bytes(std::string_view text, std::string_view needle) {
  const void* found = memmem(text.data(), text.size(), needle.data(), needle.size());
  return found == nullptr ? std::string_view::npos
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

// A report escapes every "<" in its JSON, so the first one after the assignment ends it.
std::string_view extract_json_from_html(std::string_view html, std::string_view file_name) {
  constexpr std::string_view k_assignment = "window.__LIGHTHOUSE_";
  auto rest = html;
  for (std::size_t at = 0; (at = find_bytes(rest, k_assignment)) != std::string_view::npos;) {
    rest.remove_prefix(at + k_assignment.size());
    if (rest.starts_with("FLOW_")) rest.remove_prefix(std::string_view("FLOW_").size());
    if (!rest.starts_with("JSON__")) continue;
    rest = trim(rest.substr(std::string_view("JSON__").size()));
    if (!rest.starts_with('=') || !trim(rest.substr(1)).starts_with('{')) continue;
    const auto end = rest.find("</script>");
    if (end == std::string_view::npos) throw ArtifactError::create_incomplete("the HTML report is cut short");
    const auto assigned = trim(rest.substr(1, end - 1));
    return assigned.substr(0, assigned.size() - (assigned.ends_with(';') ? 1 : 0));
  }
  if (to_lower_case(file_name).contains(".json")) {
    throw ArtifactError::create_rejected("it is a web page, not JSON; a download may have saved an error page");
  }
  const std::string tail = to_lower_case(html.substr(html.size() - std::min<std::size_t>(html.size(), 256)));
  const auto head = html.substr(0, 2048);
  const bool may_be_report = head.contains("Lighthouse") || (head.starts_with("<!--") && !head.contains("-->"));
  if (may_be_report && !tail.contains("</html>"))
    throw ArtifactError::create_incomplete("the HTML report is cut short");
  throw ArtifactError::create_ignored("it is a web page with no Lighthouse result in it");
}

}  // namespace

bool is_html_name(std::string_view file_name) {
  const std::string folded = to_lower_case(file_name);
  return folded.ends_with(".html") || folded.ends_with(".htm");
}

bool is_trace_or_har(std::string_view head) {
  // Each format is identified by its first key, or by one that follows closely.
  static const re2::RE2 k_opening(
      R"re(^\s*(\{\s*"(traceEvents|displayTimeUnit|systemTraceEvents)")re"
      R"re(|\{\s*"log"\s*:\s*\{)re"
      R"re(|\{\s*"(metadata|otherData)"\s*:\s*\{(?s:.*)"(traceEvents"|source"\s*:\s*"DevTools|dataOrigin"|clock-domain"))re"
      R"re(|\[\s*\{([^{}]|\{([^{}]|\{[^{}]*\})*\})*("ph"\s*:\s*"|"method"\s*:\s*"\w+\.\w+")))re",
      re2::RE2::Latin1);
  head = strip_bom(head);
  return re2::RE2::PartialMatch({head.data(), head.size()}, k_opening);
}

std::vector<Run> parse_document(std::string_view bytes, std::string_view file_name) {
  const auto text = trim(strip_bom(bytes));
  const bool is_named_html = is_html_name(file_name) && !text.empty() && !is_utf16(bytes);
  if (text.starts_with('<') || (is_named_html && !text.starts_with('{') && !text.starts_with('['))) {
    bytes = extract_json_from_html(text, file_name);
  } else if (text == "null" || text == "true" || text == "false" || parse_number(text)) {
    throw ArtifactError::create_ignored("it is not a Lighthouse or WebPageTest result");
  }
  ParseResult parsed = read_documents(bytes);
  if (parsed.first_error) throw ArtifactError(*parsed.first_error);
  if (!parsed.runs.empty()) return std::move(parsed.runs);
  throw ArtifactError::create_ignored(parsed.has_report
                                          ? "the Lighthouse report did not measure the performance of a load"
                                          : "it is not a Lighthouse or WebPageTest result");
}

}  // namespace tidemark
