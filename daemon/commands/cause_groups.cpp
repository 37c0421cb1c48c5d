#include "commands/cause_groups.h"

#include <algorithm>
#include <functional>

namespace tidemark {

void CauseGroups::add(const std::string& page, std::span<const Cause> causes) {
  pages_.insert(page);
  for (const Cause& cause : causes) {
    const GroupKey group_key{cause.kind,           cause.name,           cause.old_name,
                             cause.old_value == 0, cause.new_value == 0, cause.new_value > cause.old_value};
    const auto [index, is_new] = index_by_key_.try_emplace(group_key, groups_.size());
    if (is_new) groups_.push_back({cause});
    groups_[index->second].pages.insert(page);
  }
}

std::vector<CauseGroups::Group> CauseGroups::list_groups() const {
  auto sorted = groups_;
  std::ranges::stable_sort(sorted, std::greater(), [](const Group& group) { return group.pages.size(); });
  return sorted;
}

}  // namespace tidemark
