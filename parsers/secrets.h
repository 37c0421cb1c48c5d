#pragma once

// Heuristics that detect credentials in URLs.

#include <string>
#include <string_view>

namespace tidemark {

// Tests a parameter's name. Run identities depend on this function, so it must never change.
bool has_secret_word(std::string_view name);

// Tests a decoded "name=value", by its name and by the randomness of its value.
bool may_be_secret(std::string_view parameter);

// Returns `path` with each token-like segment replaced by a fingerprint. Hex strings and UUIDs are kept, except after a
// segment such as "invite".
std::string mask_tokens(std::string_view path);

// Returns a 24-bit hash such as "~1a2b3c": enough to distinguish a page's variants, and too short to reveal a random
// secret.
std::string compute_fingerprint(std::string_view secret);
bool is_fingerprint(std::string_view text);

}  // namespace tidemark
