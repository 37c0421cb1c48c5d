#include "model/commit.h"

#include <algorithm>

#include "util/text.h"

namespace tidemark {

bool is_sha(std::string_view text) {
  return text.size() >= k_short_sha_length && text.size() <= 64 && std::ranges::all_of(text, is_hex) &&
         text.find_first_not_of('0') != std::string_view::npos;
}

bool is_same_commit(std::string_view a, std::string_view b) {
  return std::min(a.size(), b.size()) >= k_short_sha_length && (a.starts_with(b) || b.starts_with(a));
}

std::string normalize_branch(std::string_view branch) {
  branch = trim(branch);
  for (const std::string_view prefix : {"refs/heads/", "refs/remotes/", "origin/"}) {
    if (branch.starts_with(prefix) && branch != prefix) branch.remove_prefix(prefix.size());
  }
  return std::string(branch);
}

}  // namespace tidemark
