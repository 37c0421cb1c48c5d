#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <string>
#include <vector>

#include "util/time.h"

namespace tidemark {

// One TOML value. Each read_ method converts it, and throws an Error if it has the wrong type or range.
class TomlField {
 public:
  explicit TomlField(const toml::node& node, std::string_view key = {}) : node_(node), key_(key) {}

  [[nodiscard]] const toml::node& get_node() const { return node_; }
  [[nodiscard]] std::string_view get_key() const { return key_; }
  [[nodiscard]] std::string read_text() const;
  [[nodiscard]] bool read_flag() const;
  [[nodiscard]] double read_number(double min_value, double max_value) const;
  [[nodiscard]] int read_integer(int min_value, int max_value) const;
  [[nodiscard]] Duration read_duration() const;
  [[nodiscard]] Duration read_positive_duration() const;
  [[nodiscard]] double read_bytes() const;
  // Accepts an array or a comma-separated string.
  [[nodiscard]] std::vector<std::string> read_names() const;
  // Accepts only an array, and does not trim its strings.
  [[nodiscard]] std::vector<std::string> read_arguments() const;

 private:
  const toml::node& node_;
  std::string_view key_;
};

}  // namespace tidemark
