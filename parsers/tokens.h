#pragma once

// Steps through the tokens that simdjson has indexed. Nearly all of a report is only skipped, and this does that three
// times as fast as On-Demand, which branches on every token. What is skipped is checked by its brackets alone.

#include <array>
#include <cstdint>
#include <string_view>

namespace tidemark::json {

// Thrown at an unexpected token. `at` is null if the tokens ran out.
struct BadSyntax {
  const char* at = nullptr;
};

[[noreturn, gnu::noinline]] inline void throw_bad_syntax(const char* at) { throw BadSyntax{at}; }

// Where each token of a document begins. The last one is a closing bracket, so any other has one after it.
struct Index {
  const char* text = nullptr;
  const std::uint32_t* first = nullptr;
  const std::uint32_t* last = nullptr;
};

// Small enough to stay in registers.
class Token {
 public:
  explicit Token(const Index& index) : index_(&index), offset_(index.first) {}

  [[nodiscard]] const char* get_start() const { return index_->text + *offset_; }
  [[nodiscard]] char get_first_character() const { return *get_start(); }
  [[nodiscard]] bool is_last() const { return offset_ == index_->last; }
  [[nodiscard]] bool is_opening_bracket() const { return get_depth_change(get_first_character()) > 0; }

  // Includes trailing white space. Must not be called on the last token.
  [[nodiscard]] std::string_view get_text() const { return {get_start(), offset_[1] - offset_[0]}; }

  [[nodiscard, gnu::always_inline]] Token next() const {
    if (is_last()) throw_bad_syntax(nullptr);
    Token token = *this;
    ++token.offset_;
    return token;
  }

  // Returns the next token, and throws unless this one is `expected`, which must not be a closing bracket.
  [[nodiscard, gnu::always_inline]] Token expect(char expected) const {
    if (get_first_character() != expected) throw_bad_syntax(get_start());
    Token token = *this;
    ++token.offset_;
    return token;
  }

  // Returns the bracket that closes the object or array containing the next token.
  [[nodiscard]] Token find_closing_bracket() const {
    Token token = *this;
    int depth = 1;
    // Unrolled, to test for the end of the document less often.
    for (const char* text = index_->text; index_->last - token.offset_ >= 8;) {
#pragma GCC unroll 8
      for (int step = 0; step < 8; ++step) {
        depth += get_depth_change(text[*++token.offset_]);
        if (depth == 0) return token;
      }
    }
    for (; depth > 0; depth += get_depth_change(token.get_first_character())) token = token.next();
    return token;
  }

  // Returns the token before find_closing_bracket().
  [[nodiscard]] Token find_last_inside_brackets() const {
    Token token = find_closing_bracket();
    --token.offset_;
    return token;
  }

 private:
  static int get_depth_change(char first) {
    static constexpr auto k_changes = [] {
      std::array<int, 256> changes{};
      changes['{'] = changes['['] = 1;
      changes['}'] = changes[']'] = -1;
      return changes;
    }();
    return k_changes[static_cast<unsigned char>(first)];
  }

  const Index* index_;
  const std::uint32_t* offset_;
};

}  // namespace tidemark::json
