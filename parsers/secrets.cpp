#include "parsers/secrets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "util/hash.h"
#include "util/text.h"

namespace tidemark {
namespace {

constexpr std::size_t k_min_secret = 16;
constexpr std::size_t k_min_path_token = 20;

// Lower case, with a space wherever a word ends: "X-APIKey2" gives "x api key ".
std::string split_words(std::string_view name) {
  std::string words;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool starts_word =
        is_upper(name[i]) && i > 0 && (is_lower(name[i - 1]) || (i + 1 < name.size() && is_lower(name[i + 1])));
    if (starts_word) words += ' ';
    words += is_upper(name[i]) || is_lower(name[i]) ? name[i] : ' ';
  }
  return to_lower_case(words);
}

bool is_token_character(char c) { return is_alphanumeric(c) || c == '-' || c == '_'; }

bool is_vowel(char c) { return std::string_view("aeiouy").contains(c); }

// Random letters have too few vowels, long runs without one, or the letters that words seldom have.
bool is_pronounceable(std::string_view word) {
  const auto count = [&](auto test) { return static_cast<std::size_t>(std::ranges::count_if(word, test)); };
  const auto is_rare = [](char c) { return std::string_view("jqxz").contains(c); };
  const auto is_long = [](std::string_view consonants) { return consonants.size() > 5; };
  return 4 * count(is_vowel) >= word.size() && count(is_rare) < 2 &&
         std::ranges::none_of(split(word, "aeiouy"), is_long);
}

// Words, in any case or run together, and plain numbers.
std::size_t count_readable_characters(std::string_view piece) {
  if (std::ranges::all_of(piece, is_digit)) return piece.size();
  const std::size_t letter_runs = split(piece, "0123456789").size();
  if (letter_runs == 1 && piece.size() < 6 && !std::ranges::all_of(piece, is_hex)) return piece.size();  // "256GB"
  if (letter_runs > 2) return 0;  // "iPhone15Pro" has one number in its midst, but no more.
  const bool has_digit = std::ranges::any_of(piece, is_digit);
  const std::string words = split_words(piece);
  std::size_t readable = 0;
  for (const auto word : split(words, " ")) {
    const bool is_whole = word.size() == piece.size() && word.size() < 8;
    const bool is_hex_run = has_digit && std::ranges::all_of(word, is_hex);
    if (is_whole || (word.size() >= (has_digit ? 4 : 3) && is_pronounceable(word) && !is_hex_run))
      readable += word.size();
  }
  return readable;
}

bool is_random_text(std::string_view candidate) {
  std::size_t readable = 0;
  std::size_t all = 0;
  for (const auto piece : split(candidate, "-_")) {
    // A short piece such as "5g" or "v2" says nothing either way.
    if (piece.size() < 4) continue;
    readable += count_readable_characters(piece);
    all += piece.size();
  }
  return 4 * all >= 3 * k_min_secret && 5 * readable < 3 * all;
}

// Calls `take` with each string of token characters that is long enough to be one.
template <class Take>
void for_each_candidate(std::string_view text, std::size_t min_length, const Take& take) {
  for (const auto* start = text.begin(); std::cmp_greater_equal(text.end() - start, min_length);) {
    const auto* end = std::find_if_not(start, text.end(), is_token_character);
    if (std::cmp_greater_equal(end - start, min_length)) take(std::string_view(start, end));
    start = std::find_if(end, text.end(), is_token_character);
  }
}

// Whether the last directory of `path` is one such as "/invite/" or "/reset-password/".
bool is_token_directory(std::string_view path) {
  static constexpr auto k_words =
      std::to_array<std::string_view>({"share", "invit", "reset", "verif", "confirm", "magic"});
  const auto directories = split(path, "/");
  if (directories.empty()) return false;
  return has_secret_word(directories.back()) ||
         std::ranges::any_of(k_words, [&](auto word) { return directories.back().contains(word); });
}

}  // namespace

bool has_secret_word(std::string_view name) {
  static constexpr auto k_words = std::to_array<std::string_view>(
      {"token",     "key",        "secret",    "password",   "signature",   "auth",          "session", "apikey",
       "accesskey", "authkey",    "authtoken", "apitoken",   "accesstoken", "authorization", "passwd",  "pwd",
       "sessionid", "jsessionid", "phpsessid", "credential", "jwt",         "sig",           "bypass"});
  const std::string words = split_words(name);
  return std::ranges::any_of(split(words, " "), [](auto word) { return std::ranges::contains(k_words, word); });
}

bool may_be_secret(std::string_view parameter) {
  static constexpr auto k_parts =
      std::to_array<std::string_view>({"token", "secret", "passw", "passphrase", "passcode", "credential", "signature",
                                       "sessid", "hmac", "saml", "csrf", "xsrf", "privatekey", "_vercel_share"});
  static constexpr auto k_names =
      std::to_array<std::string_view>({"code", "sid", "otp", "pin", "pass", "pw", "ticket", "nonce"});
  const auto equals = parameter.find('=');
  const std::string name = to_lower_case(parameter.substr(0, equals));
  if (equals != std::string_view::npos &&
      (has_secret_word(parameter.substr(0, equals)) || std::ranges::contains(k_names, name) ||
       std::ranges::any_of(k_parts, [&](auto part) { return name.contains(part); }))) {
    return true;
  }
  // Base64 has two more characters, which would cut it into short strings.
  std::string text(parameter);
  std::ranges::replace_if(text, [](char c) { return c == '+' || c == '/'; }, '-');
  bool is_random = false;
  for_each_candidate(text, k_min_secret, [&](std::string_view candidate) { is_random |= is_random_text(candidate); });
  return is_random;
}

std::string mask_tokens(std::string_view path) {
  std::string kept;
  const auto* copied = path.begin();
  for_each_candidate(path, k_min_path_token, [&](std::string_view candidate) {
    const bool is_mixed = std::ranges::any_of(candidate, is_upper) && std::ranges::any_of(candidate, is_lower);
    if (!(is_mixed || is_token_directory({path.begin(), candidate.begin()})) || !is_random_text(candidate)) return;
    kept.append(copied, candidate.begin()).append(compute_fingerprint(candidate));
    copied = candidate.end();
  });
  return kept.append(copied, path.end());
}

bool is_fingerprint(std::string_view text) {
  return text.size() == 7 && text.starts_with('~') && std::ranges::all_of(text.substr(1), is_hex);
}

std::string compute_fingerprint(std::string_view secret) {
  return fmt::format("~{:06x}", Hash::compute(secret) & 0xFFFFFF);
}

}  // namespace tidemark
