#pragma once

// Reads TOML tables by their keys, with errors that name the line. Settings and accept files share it.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/page_selector.h"
#include "settings/field.h"
#include "util/error.h"
#include "util/text.h"

namespace tidemark {

// Maps each full dotted key to its reader. A key that ends in "*" matches by prefix.
using Keys = std::map<std::string, std::function<void(const TomlField&)>>;

// An Error whose message starts with the file and line.
class LocatedError : public Error {
 public:
  LocatedError(const toml::node& node, std::string_view message);
};

// `origin` is the file name for error messages.
toml::table parse_toml(std::string_view text, std::string_view origin);

Keys::const_iterator find_key(const Keys& keys, const std::string& key);

void read_table(const toml::table& table, const Keys& keys, const std::string& prefix);

// Returns the tables of an [[array]]. A single [table] counts as one entry.
std::vector<const toml::table*> list_entries(const TomlField& field);

template <NamedEnum E>
E read_choice(const TomlField& field) {
  if (const auto value = find_by_name<E>(to_lower_case(field.read_text()))) return *value;
  throw Error("'{}' is not a choice; the nearest is '{}'", field.read_text(),
              find_nearest(field.read_text(), get_names(E{})));
}

FormFactor read_form_factor(const TomlField& field);

// Returns the value in the metric's unit. Accepts strings such as "2.5s" and "400 kB".
double read_amount(const TomlField& field, Metric metric);

// Returns a reader for `prefix` followed by each metric's name.
Keys create_amount_keys(const std::string& prefix, Metrics& amounts);

// Reads `page`, `project`, `lab` and `form_factor`, and passes the other keys to the readers in `own`.
PageSelector read_selector_entry(const toml::table& entry, Keys own, const std::string& prefix);

}  // namespace tidemark
