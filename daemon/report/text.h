#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <vector>

#include "messages/names.h"
#include "model/check.h"
#include "util/text.h"

namespace tidemark {

enum class Format { text, json, markdown, junit, urls, csv };
constexpr auto get_names(Format /*unused*/) {
  return std::to_array<std::string_view>({"text", "json", "markdown", "junit", "urls", "csv"});
}

struct Style {
  Format format = Format::text;
  bool color = false;
};

// Builds terminal output, and escapes control characters in all text.
class TextWriter {
 public:
  struct Row {
    std::vector<std::string> cells;
    std::optional<Status> status;  // Sets the color of the first cell.
  };

  explicit TextWriter(Style style) : color_(style.color) {}

  template <class... Args>
  void add_line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(escape_control_characters(fmt::format(format, std::forward<Args>(args)...))) += '\n';
  }

  // Adds an empty line before it, except at the start.
  void add_heading(std::string_view title, std::optional<Status> status = std::nullopt);

  // The first row is the header. `alignment` has an 'l' or 'r' for each column. Columns without content are left out.
  void add_table(std::string_view alignment, std::vector<Row> rows);

  [[nodiscard]] const std::string& str() const { return text_; }

 private:
  [[nodiscard]] std::string apply_color(const std::string& text, std::optional<Status> status) const;

  std::string text_;
  bool color_;
};

// Returns "" for std::nullopt.
std::string format_optional(Metric metric, std::optional<double> value);
std::string format_band(Metric metric, std::optional<double> lower, std::optional<double> upper);

}  // namespace tidemark
