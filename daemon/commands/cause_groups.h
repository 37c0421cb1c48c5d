#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "model/cause.h"

namespace tidemark {

// Groups equal causes across pages.
class CauseGroups {
 public:
  struct Group {
    Cause cause;  // With the values of the first page.
    std::set<std::string> pages;
  };

  void add(const std::string& page, std::span<const Cause> causes);

  [[nodiscard]] const std::set<std::string>& get_pages() const { return pages_; }

  // Returns the groups with the most pages first, and otherwise in order of insertion.
  [[nodiscard]] std::vector<Group> list_groups() const;

 private:
  // Omits the values, which differ slightly between pages.
  using GroupKey = std::tuple<Cause::Kind, std::string, std::string, bool, bool, bool>;

  std::set<std::string> pages_;
  std::vector<Group> groups_;
  std::map<GroupKey, std::size_t> index_by_key_;
};

}  // namespace tidemark
