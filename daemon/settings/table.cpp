#include "settings/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/page_pattern.h"

namespace tidemark {
namespace {

std::string format_location(const toml::node& node) {
  const auto& source = node.source();
  if (!source.path || *source.path == "--set") return "--set";
  return fmt::format("{}, line {}", *source.path, source.begin.line);
}

// A key in the wrong table is likelier than a typo that spells another table's key.
std::string find_nearest_key(const std::string& key, const Keys& keys) {
  std::vector<std::string> all;
  std::vector<std::string> same_ending;
  for (const auto& [known, read] : keys) {
    all.push_back(known);
    if (("." + known).ends_with("." + key.substr(key.rfind('.') + 1))) same_ending.push_back(known);
  }
  return find_nearest(key, same_ending.empty() ? all : same_ending);
}

}  // namespace

LocatedError::LocatedError(const toml::node& node, std::string_view message)
    : Error("{}: {}", format_location(node), message) {}

toml::table parse_toml(std::string_view text, std::string_view origin) {
  if (is_utf16(text)) throw Error("{} is UTF-16; save it as UTF-8", origin);
  try {
    return toml::parse(strip_bom(text), origin);
  } catch (const toml::parse_error& error) {
    throw Error(R"({}, line {}: {} (text and durations need straight quotes: "10m"))", origin,
                error.source().begin.line, error.description());
  }
}

Keys::const_iterator find_key(const Keys& keys, const std::string& key) {
  if (const auto exact = keys.find(key); exact != keys.end()) return exact;
  return std::ranges::find_if(keys, [&](const auto& known) {
    return known.first.ends_with('*') &&
           key.starts_with(std::string_view(known.first).substr(0, known.first.size() - 1));
  });
}

void read_table(const toml::table& table, const Keys& keys, const std::string& prefix) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    const auto known = node.is_table() && !keys.contains(key) ? keys.end() : find_key(keys, key);
    if (known == keys.end() && node.is_table()) {
      read_table(*node.as_table(), keys, key + ".");
      continue;
    }
    if (known == keys.end()) {
      throw LocatedError(node,
                         fmt::format("'{}' is not a setting; the nearest is '{}'", key, find_nearest_key(key, keys)));
    }
    try {
      known->second(TomlField(node, key));
    } catch (const LocatedError&) {
      throw;
    } catch (const Error& error) {
      throw LocatedError(node, fmt::format("{}: {}", key, error.what()));
    }
  }
}

std::vector<const toml::table*> list_entries(const TomlField& field) {
  if (const auto* table = field.get_node().as_table()) return {table};
  const auto* list = field.get_node().as_array();
  if (list == nullptr || !(list->empty() || list->is_array_of_tables())) throw Error("it takes [[tables]]");
  std::vector<const toml::table*> entries;
  for (const auto& entry : *list) entries.push_back(entry.as_table());
  return entries;
}

FormFactor read_form_factor(const TomlField& field) {
  return to_lower_case(field.read_text()) == "mobile" ? FormFactor::phone : read_choice<FormFactor>(field);
}

double read_amount(const TomlField& field, Metric metric) {
  if (is_size(metric)) return field.read_bytes();
  if (is_timing(metric) && field.read_text().ends_with('s')) return static_cast<double>(field.read_duration().count());
  return field.read_number(0, k_max_metric_value);
}

Keys create_amount_keys(const std::string& prefix, Metrics& amounts) {
  const auto read = [&amounts, skipped = prefix.size()](const TomlField& field) {
    const Metric metric = parse_metric(field.get_key().substr(skipped));
    amounts[metric] = read_amount(field, metric);
  };
  Keys keys = {{fmt::format("{}{}*", prefix, k_measure_prefix), read}};
  for (const auto name : get_names(Metric{})) keys[prefix + std::string(name)] = read;
  return keys;
}

PageSelector read_selector_entry(const toml::table& entry, Keys own, const std::string& prefix) {
  constexpr std::string_view k_form = R"(a whole URL, or a path such as "/checkout" or "/blog/*")";
  PageSelector selector;
  own[prefix + "page"] = [&](const TomlField& field) {
    selector.page = parse_page_pattern(field.read_text()).value_or("");
    if (selector.page.empty()) throw Error("it must be {}", k_form);
  };
  own[prefix + "project"] = [&](const TomlField& field) { selector.project = field.read_text(); };
  own[prefix + "lab"] = [&](const TomlField& field) { selector.lab = field.read_text(); };
  own[prefix + "form_factor"] = [&](const TomlField& field) { selector.form_factor = read_form_factor(field); };
  read_table(entry, own, prefix);
  if (selector.page.empty()) {
    throw LocatedError(entry,
                       fmt::format("an entry of {} needs a 'page': {}", prefix.substr(0, prefix.size() - 1), k_form));
  }
  return selector;
}

}  // namespace tidemark
