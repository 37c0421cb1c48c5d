#pragma once

// Catch2 2 has one header, and Catch2 3 another.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include <string>

// Matches a string that contains `text`. The two versions name their own matcher differently.
inline auto create_substring_matcher(const std::string& text) {
  return Catch::Matchers::Predicate<std::string>([text](const std::string& actual) { return actual.contains(text); },
                                                 "contains " + text);
}
