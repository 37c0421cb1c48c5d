#include "parsers/history_file.h"

#include "parsers/json.h"
#include "util/error.h"
#include "util/text.h"

namespace tidemark {
namespace {

constexpr std::string_view k_shapes = R"(write {"lcp": [2400, 2380]} or {"page": {"lcp": [2400, 2380]}})";

void read_values(std::string_view name, json::Value& list, PageHistory& history) {
  if (!json::is_array(list)) throw Error("'{}' is not a list of values; {}", name, k_shapes);
  auto& values = history.values[parse_metric(name)];
  if (!values.empty()) throw Error("'{}' is given twice", name);
  json::for_each_item(list, [&](json::Value& item) {
    const auto text = json::get_text(item);
    const auto value = parse_number(text);
    if (!is_plausible(value.value_or(-1))) {
      throw Error("value {} of '{}' is \"{}\"; write a number that is not negative, without a unit or commas",
                  values.size() + 1, name,
                  truncate_utf8(text.empty() ? trim(item.get_first_token().get_text()) : text, 40));
    }
    values.push_back(*value);
  });
}

}  // namespace

std::vector<PageHistory> parse_history(std::string text) {
  const std::size_t size = text.size();
  text.append(json::k_padding, ' ');
  std::vector<PageHistory> pages(1);
  try {
    json::read_document(std::string_view(text).substr(0, size), [&](json::Value& root) {
      if (!json::is_object(root)) throw Error("it is a bare list; {}", k_shapes);
      json::for_each_field(root, [&](json::Key key, json::Value& value) {
        if (!json::is_object(value)) return read_values(key.get_text(), value, pages.front());
        pages.push_back({std::string(key.get_text()), {}});
        json::for_each_field(
            value, [&](json::Key name, json::Value& list) { read_values(name.get_text(), list, pages.back()); });
      });
    });
  } catch (const ArtifactError& first_error) {
    throw Error("{}", first_error.what());
  }
  std::erase_if(pages, [](const PageHistory& page) { return page.values == decltype(page.values){}; });
  return pages;
}

}  // namespace tidemark
