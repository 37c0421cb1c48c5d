#include "parsers/url.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "parsers/page_pattern.h"
#include "parsers/secrets.h"
#include "util/text.h"

namespace tidemark {
namespace {

constexpr std::size_t k_resource_name_bytes = 160;

struct UrlParts {
  std::string origin;
  std::string loopback_port;
  std::string_view path, query, fragment;
};

// Splits `text` at the first `mark`, and returns what followed it.
std::string_view split_at(std::string_view& text, char mark) {
  const auto at = text.find(mark);
  if (at == std::string_view::npos) return {};
  const auto rest = text.substr(at + 1);
  text = text.substr(0, at);
  return rest;
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || host.ends_with(".localhost") || host == "[::1]" || host == "0.0.0.0" ||
         (host.starts_with("127.") && is_digit(host.back()));
}

// Lenient on purpose: a strict URL parser refuses much of what browsers load.
UrlParts split_url(std::string_view url) {
  UrlParts parts;
  url = trim(url);
  parts.fragment = split_at(url, '#');
  parts.query = split_at(url, '?');
  const auto scheme_end = url.find("://");
  if (scheme_end == std::string_view::npos) {
    const auto credentials_end = url.substr(0, url.find('/')).rfind('@');
    parts.path = url.starts_with("data:") ? "data:" : url.substr(credentials_end + 1);
    return parts;
  }
  const std::string scheme = to_lower_case(url.substr(0, scheme_end));
  url.remove_prefix(scheme_end + 3);
  std::string_view authority = url.substr(0, url.find('/'));
  parts.path = authority.size() == url.size() ? "/" : url.substr(authority.size());
  authority.remove_prefix(authority.rfind('@') + 1);
  std::string host = to_lower_case(authority);
  if (const auto colon = host.rfind(':'); colon != std::string::npos && !host.ends_with(']')) {
    const bool is_default = host.ends_with(scheme == "https" ? ":443" : ":80");
    const bool is_local = is_loopback(std::string_view(host).substr(0, colon));
    if (is_local && !is_default && parse_number(host.substr(colon + 1))) parts.loopback_port = host.substr(colon);
    if (is_default || is_local) host.resize(colon);
  }
  parts.origin = scheme + "://" + host;
  return parts;
}

std::string decode_percent_escapes(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned byte = static_cast<unsigned char>(text[i]);
    if (text[i] == '%' && i + 2 < text.size() && is_hex(text[i + 1]) && is_hex(text[i + 2])) {
      std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16);
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

bool is_tracking_name(std::string_view name) {
  static constexpr auto k_names = std::to_array<std::string_view>(
      {"gclid", "gbraid", "wbraid", "dclid", "fbclid", "msclkid", "yclid", "mc_cid", "mc_eid", "_ga", "_gl"});
  const std::string folded = to_lower_case(name);
  return folded.starts_with("utm_") || std::ranges::contains(k_names, folded);
}

// Run identities are made from URLs as the first release cleaned them.
enum class Cleaning { for_identity, in_full };

// Looks inside the value too: "next=/cart%3Ftoken%3Dabc" holds a secret as much as "token=abc" does.
bool contains_secret(std::string_view parameter, Cleaning cleaning) {
  const std::string decoded = decode_percent_escapes(decode_percent_escapes(parameter));
  if (decoded.contains("://") && decoded.contains("@")) return true;
  return std::ranges::any_of(split(decoded, "?&;#"), [&](std::string_view piece) {
    return has_secret_word(piece.substr(0, piece.find('='))) || (cleaning == Cleaning::in_full && may_be_secret(piece));
  });
}

bool is_stripped(std::string_view parameter, Cleaning cleaning) {
  return is_tracking_name(parameter.substr(0, parameter.find('='))) || contains_secret(parameter, cleaning);
}

void append_query(std::string& url, std::string_view query, Cleaning cleaning) {
  char separator = '?';
  for (const auto parameter : split(query, "&")) {
    if (is_stripped(parameter, cleaning)) continue;
    url.append(1, std::exchange(separator, '&')).append(parameter);
  }
}

// A fragment is kept only if it is a route without a secret.
bool keeps_fragment(std::string_view fragment, Cleaning cleaning) {
  const auto route = fragment.substr(0, fragment.find('?'));
  return (route.starts_with('/') || route.starts_with("!/")) &&
         !(route.contains("=") && contains_secret(route, cleaning));
}

std::string clean_path(std::string_view path, Cleaning cleaning) {
  // Java servers put the session into the path: "/cart;jsessionid=...".
  const auto at = path.find(';');
  if (at != std::string_view::npos && contains_secret(path.substr(at), cleaning)) path = path.substr(0, at);
  return cleaning == Cleaning::in_full ? mask_tokens(path) : std::string(path);
}

std::string normalize_url(std::string_view url, Cleaning cleaning) {
  UrlParts parts = split_url(url);
  std::string cleaned = parts.origin.append(clean_path(parts.path, cleaning));
  append_query(cleaned, parts.query, cleaning);
  if (keeps_fragment(parts.fragment, cleaning)) {
    const auto query = split_at(parts.fragment, '?');
    append_query(cleaned.append("#").append(clean_path(parts.fragment, cleaning)), query, cleaning);
  }
  return cleaned;
}

// Returns a stripped parameter or fragment as it is stored: unchanged if it is harmless, and otherwise its name and a
// fingerprint.
std::string mask_secret_component(std::string_view text) {
  constexpr std::size_t k_longest = 60;
  const auto is_plain = [](std::string_view some) {
    return some.size() <= k_longest && std::ranges::all_of(some, [](char c) { return c > ' ' && c < '~'; });
  };
  if (is_fingerprint(text.substr(text.find('=') + 1)) && is_plain(text.substr(0, text.rfind('~'))))
    return std::string(text);
  if (is_plain(text) && !contains_secret(text, Cleaning::in_full)) return std::string(text);
  const auto name = text.substr(0, text.find('='));
  const bool shows_name = name.size() < text.size() && is_plain(name) && !may_be_secret(name) && !name.contains("%");
  return (shows_name ? std::string(name) + '=' : "") + compute_fingerprint(text);
}

// Without queries, but with the route of an app that keeps that in the fragment.
std::string get_location(std::string_view url) {
  auto route = split_url(url).fragment;
  split_at(route, '?');
  const bool has_route = keeps_fragment(route, Cleaning::in_full) && route != "/" && route != "!/";
  return get_bare_url(url) + (has_route ? "#" + mask_tokens(route) : "");
}

}  // namespace

std::string clean_url(std::string_view url) { return normalize_url(url, Cleaning::in_full); }

std::string get_identity_url(std::string_view url) { return normalize_url(url, Cleaning::for_identity); }

std::string extract_stripped_components(std::string_view url) {
  UrlParts parts = split_url(url);
  std::string stripped_components = parts.loopback_port;
  const auto add = [&](char mark, std::string_view text) {
    stripped_components.append(stripped_components.empty() ? "" : " ")
        .append(1, mark)
        .append(mask_secret_component(text));
  };
  const bool is_route = keeps_fragment(parts.fragment, Cleaning::in_full);
  const auto route_query = is_route ? split_at(parts.fragment, '?') : std::string_view();
  for (const auto query : {parts.query, route_query}) {
    for (const auto parameter : split(query, "&")) {
      if (is_stripped(parameter, Cleaning::in_full)) add('?', parameter);
    }
  }
  if (!parts.fragment.empty() && !is_route) add('#', parts.fragment);
  return stripped_components;
}

std::string restore_components(std::string url, std::string_view stripped_components) {
  for (const auto part : split(stripped_components, " ")) {
    if (part.starts_with(':')) {
      url.insert(get_path_offset(url), part);
    } else if (part.starts_with('?')) {
      const auto end = std::min(url.find('#'), url.size());
      url.insert(end, (url.find('?') < end ? "&" : "?") + std::string(part.substr(1)));
    } else {
      url += part;
    }
  }
  return url;
}

std::string get_bare_url(std::string_view url) {
  UrlParts parts = split_url(url);
  return parts.origin.append(mask_tokens(parts.path.substr(0, parts.path.find(';'))));
}

std::string find_redirect(const std::string& page, std::string_view final_url, bool shows_fragment) {
  if (final_url.empty() || final_url == page) return {};
  const auto get_target = shows_fragment ? get_location : get_bare_url;
  std::string destination = get_target(final_url);
  if (destination == get_target(page)) return {};
  return destination;
}

std::string get_resource_name(std::string_view url, std::string_view page) {
  const std::string bare = get_bare_url(url);
  std::string_view name = bare;
  if (name.substr(0, get_path_offset(name)) == page.substr(0, get_path_offset(page)))
    name.remove_prefix(get_path_offset(name));
  return std::string(truncate_utf8(name, k_resource_name_bytes));
}

std::string clean_step_name(std::string_view name) {
  std::string cleaned;
  for (const auto word : split(name, " \t\r\n")) {
    if (!cleaned.empty()) cleaned += ' ';
    const bool is_url = word.contains("://") || (word.contains("?") && word.contains("="));
    cleaned += is_url ? get_bare_url(word) : mask_tokens(word);
  }
  return cleaned;
}

std::size_t get_path_offset(std::string_view url) {
  const auto scheme_end = url.starts_with('/') ? std::string_view::npos : url.find("://");
  return scheme_end == std::string_view::npos ? 0 : std::min(url.find('/', scheme_end + 3), url.size());
}

std::string mask_generated_identifiers(std::string_view url) {
  // A UUID; a number of five digits; a secret's fingerprint; or 16 letters and digits with a digit between letters.
  static const re2::RE2 k_identifier(
      R"((?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{5,}|[0-9a-f]{12,}|.*~[0-9a-f]{6}.*)");
  static const re2::RE2 k_token(R"([\w]{16,})");
  static const re2::RE2 k_inner_digit(R"(\d[A-Za-z]+\d)");
  std::string masked(url.substr(0, get_path_offset(url)));
  for (std::string_view rest = url.substr(masked.size()); !rest.empty();) {
    const auto segment = rest.substr(0, std::max<std::size_t>(rest.find('/'), 1));
    const re2::StringPiece text(segment.data(), segment.size());
    const bool is_generated = re2::RE2::FullMatch(text, k_identifier) ||
                              (re2::RE2::FullMatch(text, k_token) && re2::RE2::PartialMatch(text, k_inner_digit));
    masked += is_generated ? "*" : segment;
    rest.remove_prefix(segment.size());
  }
  return masked;
}

bool matches_page_name(std::string_view query, std::string_view page) {
  const auto is = [&](std::string_view name) { return query == name || query == name.substr(get_path_offset(name)); };
  return is(page) || is(clean_url(page)) || (query.contains("*") && matches_page(query, page));
}

bool is_http_url(std::string_view text) { return text.starts_with("http://") || text.starts_with("https://"); }

}  // namespace tidemark
