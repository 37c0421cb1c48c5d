#pragma once

#include <string>
#include <string_view>

namespace tidemark {

constexpr std::size_t k_short_sha_length = 7;
constexpr std::size_t k_ancestor_sha_length = 12;  // The stored prefix of each ancestor's SHA.

// Returns true for 7 to 64 hex digits in either case, unless all are 0.
bool is_sha(std::string_view text);

// Takes a Label or a Build. Returns false for a batch and for a malformed SHA.
bool has_commit(const auto& labeled) { return labeled.sha && is_sha(*labeled.sha); }

// Returns true if one lower-case SHA is a prefix of the other, of at least 7 digits.
bool is_same_commit(std::string_view a, std::string_view b);

inline std::string shorten_sha(std::string_view sha) { return std::string(sha.substr(0, k_short_sha_length)); }

// Returns `branch` without `refs/heads/` or a remote's name.
std::string normalize_branch(std::string_view branch);

}  // namespace tidemark
