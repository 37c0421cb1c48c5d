#pragma once

// A discriminator is a stripped URL component that distinguishes two pages, such as the ports of two apps.

#include <set>
#include <string>
#include <string_view>

namespace tidemark {

// `variants` are the stripped components of each URL of one page in one build. Returns the components that only some
// variants have, and "" for a variant that has none of those.
std::set<std::string> find_discriminators(const std::set<std::string_view>& variants);

// Returns true for an ephemeral port, which can recur by chance.
bool is_random_port(std::string_view component);

// Returns the `stripped_components` that are in `discriminators`, separated by spaces.
std::string select_discriminators(std::string_view stripped_components,
                                  const std::set<std::string, std::less<>>& discriminators);

}  // namespace tidemark
