#pragma once

#include <xxhash.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace tidemark {

// A 64-bit hash of a sequence of fields. Hashes are stored, so the algorithm must never change.
class Hash {
 public:
  template <class... Fields>
  static std::int64_t compute(const Fields&... fields) {
    return Hash().add(fields...).value();
  }

  template <class... Fields>
  Hash& add(const Fields&... fields) {
    (mix(fields), ...);
    return *this;
  }

  [[nodiscard]] std::int64_t value() const { return static_cast<std::int64_t>(state_); }

 private:
  template <class T>
  void mix(const T& field) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      const std::string_view text = field;
      state_ = XXH3_64bits_withSeed(text.data(), text.size(), state_);
    } else {
      static_assert(std::is_floating_point_v<T> || std::has_unique_object_representations_v<T>);
      state_ = XXH3_64bits_withSeed(&field, sizeof field, state_);
    }
  }

  template <std::size_t Size>
  void mix(const std::array<double, Size>& numbers) {
    state_ = XXH3_64bits_withSeed(numbers.data(), sizeof numbers, state_);
  }

  template <class T>
  void mix(const std::optional<T>& field) {
    field ? mix(*field) : mix('-');
  }

  std::uint64_t state_ = 0;
};

}  // namespace tidemark
