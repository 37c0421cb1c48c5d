#pragma once

// Lenient JSON access. A value of an unexpected type counts as absent; a syntax error throws.

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "parsers/artifact_error.h"
#include "parsers/tokens.h"

namespace tidemark::json {

// The number of readable bytes that must follow a document.
constexpr std::size_t k_padding = 64;

class Value {
 public:
  [[gnu::always_inline]] explicit Value(Token first) : first_(first), reached_(first) {
    const char c = first.get_first_character();
    if (c == ',' || c == ':' || c == ']' || c == '}') throw_bad_syntax(first.get_start());
  }

  [[nodiscard]] Token get_first_token() const { return first_; }
  [[nodiscard, gnu::always_inline]] Token get_last_token() const {
    return reached_.is_opening_bracket() ? reached_.find_closing_bracket() : reached_;
  }

  // For an object or array. `read` is given the first token of each entry, and returns its last.
  template <class Read>
  [[gnu::always_inline]] void for_each_entry(char closing, const Read& read) {
    Token token = first_.next();
    for (bool continues = token.get_first_character() != closing; continues;) {
      token = read(token).next();
      continues = token.get_first_character() == ',';
      if (continues) token = token.expect(',');
    }
    if (token.get_first_character() != closing) throw_bad_syntax(token.get_start());
    reached_ = token;
  }

 private:
  Token first_;
  Token reached_;  // The last one once its entries are read, so that they are not walked again.
};

inline bool is_object(const Value& value) { return value.get_first_token().get_first_character() == '{'; }
inline bool is_array(const Value& value) { return value.get_first_token().get_first_character() == '['; }
inline bool is_string(const Value& value) { return value.get_first_token().get_first_character() == '"'; }
inline bool is_null(const Value& value) { return value.get_first_token().get_text().starts_with("null"); }

using Field = std::optional<Value>;

// Returns a string's content or the text of a number or boolean, and otherwise "". The result is valid until the next
// document is read.
std::string_view get_text(const Value& value);
inline std::string_view get_text(const Field& field) { return field ? get_text(*field) : ""; }

// Returns a number, also if it is quoted. Null, booleans and "" give std::nullopt; other strings give NaN.
std::optional<double> get_number(const Value& value);
inline std::optional<double> get_number(const Field& field) { return field ? get_number(*field) : std::nullopt; }

// Returns true for true, 1 and their quoted forms, and std::nullopt for an absent value.
std::optional<bool> get_flag(const Value& value);

// A field's key. It is compared as it is written, since no key that we look for needs an escape.
class Key {
 public:
  explicit Key(Token token) : token_(token) {}

  // The document's padding makes it safe to read this far.
  [[gnu::always_inline]] bool operator==(std::string_view name) const {
    return starts_with(name) && token_.get_start()[1 + name.size()] == '"';
  }
  [[nodiscard, gnu::always_inline]] bool starts_with(std::string_view prefix) const {
    return std::memcmp(token_.get_start() + 1, prefix.data(), prefix.size()) == 0;
  }
  [[nodiscard]] std::string_view get_text() const { return json::get_text(Value(token_)); }

  // A hash of the first two letters.
  [[nodiscard]] std::uint8_t get_initials_hash() const { return hash_initials(token_.get_start() + 1); }
  static constexpr std::uint8_t hash_initials(const char* name) {
    return static_cast<std::uint8_t>(9 * name[0] + name[1]);
  }

 private:
  Token token_;
};

template <class... Names>
constexpr auto create_names(const Names&... all) {
  return std::array{std::string_view(all)...};
}

constexpr std::string_view get_entry_name(std::string_view name) { return name; }
template <class T>
constexpr std::string_view get_entry_name(const std::pair<std::string_view, T>& pair) {
  return pair.first;
}

// Returns the index of `key` in `List`, whose entries are names or pairs that start with one, or else List.size(). A
// table of initials rejects most keys; the comparisons for the rest are unrolled.
template <const auto& List>
[[gnu::always_inline]] inline std::size_t find_key(Key key) {
  static constexpr auto k_initials = [] {
    std::array<bool, 256> used{};
    for (const auto& entry : List) used[Key::hash_initials(get_entry_name(entry).data())] = true;
    return used;
  }();
  if (!k_initials[key.get_initials_hash()]) return List.size();
  std::size_t index = 0;
#pragma GCC unroll 32
  for (; index < List.size(); ++index) {
    if (key == get_entry_name(List[index])) break;
  }
  return index;
}

// Calls `visit(key, value)` for each field.
template <class Callback>
void for_each_field(Value& value, const Callback& visit) {
  if (!is_object(value)) return;
  value.for_each_entry('}', [&](Token key) {
    Value field(key.expect('"').expect(':'));
    visit(Key(key), field);
    return field.get_last_token();
  });
}

template <class Callback>
void visit_field(Value& value, std::string_view expected, const Callback& visit) {
  bool is_found = false;
  for_each_field(value, [&](Key key, Value& field) {
    if (key == expected && !std::exchange(is_found, true)) visit(field);
  });
}

// Returns the values of the fields in `Names`, in that order. For a field with several names, `Names` holds pairs of a
// name and an index. Once all are found, the rest of `object` is skipped.
template <const auto& Names, std::size_t Count = Names.size()>
auto read_fields(Value& object) {
  std::array<Field, Count> found;
  if (!is_object(object)) return found;
  std::size_t missing = Count;
  object.for_each_entry('}', [&](Token key) {
    const Value field(key.expect('"').expect(':'));
    std::size_t index = find_key<Names>(Key(key));
    if (index == Names.size()) return field.get_last_token();
    if constexpr (Count < Names.size()) index = Names[index].second;
    if (found[index]) return field.get_last_token();
    found[index] = field;
    return --missing == 0 ? field.get_last_token().find_last_inside_brackets() : field.get_last_token();
  });
  return found;
}

template <class Callback>
void for_each_item(Value& value, const Callback& visit) {
  if (!is_array(value)) return;
  value.for_each_entry(']', [&](Token first) {
    Value item(first);
    visit(item);
    return item.get_last_token();
  });
}

// Returns the length of the object or array at the start of `text`, by matching brackets, or std::nullopt if it is not
// closed.
std::optional<std::size_t> measure_first_document(std::string_view text);

// Passes the root object or array to `visit`. Throws ArtifactError if the document is incomplete or text follows it.
// `bytes` must be followed by k_padding readable bytes.
void read_document(std::string_view bytes, const std::function<void(Value&)>& visit);

}  // namespace tidemark::json
