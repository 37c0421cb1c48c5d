#include "report/text.h"

#include <algorithm>

namespace tidemark {
namespace {

std::size_t count_characters(std::string_view text) {
  const auto starts_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; };
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

}  // namespace

std::string TextWriter::apply_color(const std::string& text, std::optional<Status> status) const {
  if (!color_ || !status) return text;
  constexpr std::array k_colors = {"1;31", "1;35", "1;33", "33", "1;32", "36", "32"};
  return fmt::format("\x1b[{}m{}\x1b[0m", k_colors.at(static_cast<std::size_t>(*status)), text);
}

void TextWriter::add_heading(std::string_view title, std::optional<Status> status) {
  if (!text_.empty()) text_ += '\n';
  if (!title.empty()) text_.append(apply_color(escape_control_characters(title), status)) += '\n';
}

void TextWriter::add_table(std::string_view alignment, std::vector<Row> rows) {
  std::vector<std::size_t> widths(alignment.size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    for (Row& row : rows) row.cells[column] = escape_control_characters(row.cells[column]);
    if (std::all_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return row.cells[column].empty(); })) continue;
    for (const Row& row : rows) widths[column] = std::max(widths[column], count_characters(row.cells[column]));
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string padding(widths[column] - count_characters(row.cells[column]), ' ');
      const std::string cell = column == 0 ? apply_color(row.cells[0], row.status) : row.cells[column];
      line.append("  ").append(alignment[column] == 'r' ? padding + cell : cell + padding);
    }
    text_.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
}

std::string format_optional(Metric metric, std::optional<double> value) {
  return value ? format_value(metric, *value) : std::string();
}

std::string format_band(Metric metric, std::optional<double> lower, std::optional<double> upper) {
  if (!lower || !upper) return {};
  return format_value(metric, std::max(*lower, 0.0)) + " to " + format_value(metric, *upper);
}

}  // namespace tidemark
