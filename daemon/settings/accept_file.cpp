#include "settings/accept_file.h"

#include <algorithm>
#include <array>

#include "model/commit.h"
#include "parsers/page_pattern.h"
#include "settings/table.h"

namespace tidemark {
namespace {

std::string read_commit(const TomlField& field) {
  if (!field.get_node().is_string() || !is_sha(field.read_text()))
    throw Error("it takes a commit's SHA in quotes, of 7 digits or more");
  return to_lower_case(field.read_text());
}

void read_entry(const toml::table& table, AcceptFile& file) {
  AcceptFile::Entry entry;
  std::string renamed;
  Keys keys = create_amount_keys("allow.", entry.steps);
  keys.merge(create_amount_keys("allow.up_to.", entry.max_values));
  bool is_exact = false;
  keys.merge(Keys{
      {"allow.exact", [&](const TomlField& field) { is_exact = field.read_flag(); }},
      {"allow.redirect", [&](const TomlField& field) { entry.redirect = field.read_text(); }},
      {"allow.regression", [&](const TomlField& field) { entry.regression = read_commit(field); }},
      {"allow.gone", [&](const TomlField& field) { entry.is_gone = field.read_flag(); }},
      {"allow.new", [&](const TomlField& field) { entry.is_new = field.read_flag(); }},
      {"allow.lighter", [&](const TomlField& field) { entry.is_lighter = field.read_flag(); }},
      {"allow.failing", [&](const TomlField& field) { entry.is_failing = field.read_flag(); }},
      {"allow.lost",
       [&](const TomlField& field) {
         for (const std::string& name : field.read_names()) entry.lost.push_back(parse_metric(name));
       }},
      {"allow.renamed",
       [&](const TomlField& field) {
         renamed = parse_page_pattern(field.read_text()).value_or("");
         if (renamed.empty()) throw Error("it takes the page's new URL or path");
       }},
  });
  // A `regression` entry is identified by its commit and needs no `page`.
  const bool is_for_all = table.size() == 1 && table.contains("regression");
  if (is_for_all) read_table(table, keys, "allow.");
  entry.pages = is_for_all ? PageSelector{"/*"} : read_selector_entry(table, keys, "allow.");

  entry.pages.is_exact = is_exact;
  const auto selecting = std::ranges::count_if(std::array{"page", "project", "lab", "form_factor", "exact"},
                                               [&](const char* key) { return table.contains(key); });
  if (std::ssize(table) == selecting)
    throw LocatedError(table, R"(this allows nothing; add a line such as bytes = "100 kB")");
  entry.is_gone |= !renamed.empty();
  file.entries.push_back(entry);
  if (renamed.empty()) return;
  file.entries.push_back({.pages = entry.pages, .is_new = true, .renamed_from = entry.pages});
  file.entries.back().pages.page = renamed;
}

}  // namespace

AcceptFile parse_accept_file(std::string_view text, const std::string& path) {
  AcceptFile file;
  const auto read_entries = [&](const TomlField& field) {
    for (const auto* entry : list_entries(field)) read_entry(*entry, file);
  };
  read_table(
      parse_toml(text, path),
      {{"reason", [&](const TomlField& field) { file.reason = field.read_text(); }},
       {"regression",
        [&](const TomlField& field) { file.entries.push_back({.pages = {"/*"}, .regression = read_commit(field)}); }},
       {"allow", read_entries}},
      "");
  if (file.reason.empty()) throw Error(R"({}, line 1: it must begin with reason = "...")", path);
  if (file.entries.empty()) throw Error("{}, line 1: it allows nothing; add an [[allow]] with a page", path);
  return file;
}

}  // namespace tidemark
