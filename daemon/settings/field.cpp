#include "settings/field.h"

#include <cmath>
#include <map>

#include "util/error.h"
#include "util/text.h"

namespace tidemark {

std::string TomlField::read_text() const {
  if (const auto* string = node_.as_string()) return std::string(trim(string->get()));
  if (const auto* integer = node_.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node_.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* boolean = node_.as_boolean()) return boolean->get() ? "true" : "false";
  throw Error("it takes a single value");
}

bool TomlField::read_flag() const {
  const std::string normalized = to_lower_case(read_text());
  if (normalized != "true" && normalized != "false") throw Error("'{}' is neither true nor false", read_text());
  return normalized == "true";
}

double TomlField::read_number(double min_value, double max_value) const {
  const double value = parse_number(read_text()).value_or(NAN);
  if (!(value >= min_value && value <= max_value))
    throw Error("'{}' is not a number from {} to {}", read_text(), min_value, max_value);
  return value;
}

int TomlField::read_integer(int min_value, int max_value) const {
  const double value = read_number(min_value, max_value);
  if (value != std::floor(value)) throw Error("'{}' is not a whole number", read_text());
  return static_cast<int>(value);
}

Duration TomlField::read_duration() const {
  if (const auto value = parse_duration(read_text())) return *value;
  throw Error(R"('{}' is not a duration such as "90s", "10m", "3h" or "7d")", read_text());
}

Duration TomlField::read_positive_duration() const {
  if (read_duration() == Duration::zero()) throw Error("it must be longer than 0");
  return read_duration();
}

double TomlField::read_bytes() const {
  static const std::map<std::string, double> k_bytes_in = {
      {"", 1}, {"b", 1}, {"kb", 1e3}, {"mb", 1e6}, {"gb", 1e9}, {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}};
  const std::string normalized = to_lower_case(read_text());
  const auto unit_at = normalized.find_last_of("0123456789 ") + 1;
  const auto unit = k_bytes_in.find(normalized.substr(unit_at));
  const double count = parse_number(normalized.substr(0, unit_at)).value_or(-1);
  if (unit == k_bytes_in.end() || !(count >= 0 && count * unit->second < 1e15)) {
    throw Error(R"('{}' is not a size such as 8000, "10 kB" or "256 MB")", read_text());
  }
  return count * unit->second;
}

std::vector<std::string> TomlField::read_names() const {
  std::vector<std::string> names;
  if (const auto* list = node_.as_array()) {
    for (const auto& item : *list) names.push_back(TomlField(item).read_text());
    return names;
  }
  const std::string normalized = read_text();
  for (const auto name : split(normalized, ", []")) names.emplace_back(name);
  return names;
}

std::vector<std::string> TomlField::read_arguments() const {
  const auto* list = node_.as_array();
  if (list == nullptr) throw Error(R"(it takes a list, such as ["/usr/local/bin/notify", "--all"]; no shell is run)");
  std::vector<std::string> arguments;
  for (const auto& item : *list)
    arguments.push_back(item.is_string() ? item.as_string()->get() : TomlField(item).read_text());
  return arguments;
}

}  // namespace tidemark
