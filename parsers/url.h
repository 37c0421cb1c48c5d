#pragma once

#include <string>
#include <string_view>

namespace tidemark {

// Returns `url` in the form that is stored: without credentials, a loopback or default port, tracking parameters,
// parameters that may be secret, or a fragment that is not a route.
std::string clean_url(std::string_view url);

// Returns the URL from which a run's identity is computed. It may contain a secret, and is never stored.
std::string get_identity_url(std::string_view url);

// Returns what clean_url() removes that could distinguish pages, separated by spaces: ":3000 ?utm_source=mail
// ?key=~1a2b3c #inbox".
std::string extract_stripped_components(std::string_view url);

// Returns the clean `url` with `stripped_components` inserted again.
std::string restore_components(std::string url, std::string_view stripped_components);

// Like clean_url(), but also removes the query and fragment. For the URLs of requests and redirects, whose parameters
// can contain anything.
std::string get_bare_url(std::string_view url);

// Returns where a load of the clean URL `page` ended, or "" if that is `page`. With `shows_fragment`, a change of the
// fragment route counts too.
std::string find_redirect(const std::string& page, std::string_view final_url, bool shows_fragment);

// Replaces each path segment that is a generated identifier, such as a UUID or a long number, by "*".
std::string mask_generated_identifiers(std::string_view url);

// Returns a request's name for output: its bare URL, or only the path if it is on the host of `page`.
std::string get_resource_name(std::string_view url, std::string_view page);

// Removes secrets from a step's name, which may contain a URL.
std::string clean_step_name(std::string_view name);

// Returns true if `query` is the page's full name, its path on any host, either without discriminators, or a pattern
// with a star that matches it.
bool matches_page_name(std::string_view query, std::string_view page);

// Returns the offset at which the path of `url` begins.
std::size_t get_path_offset(std::string_view url);

bool is_http_url(std::string_view text);

}  // namespace tidemark
