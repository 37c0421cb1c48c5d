#pragma once

// cereal archives with its binary layout that access a string directly. Its own make a virtual call for every field.

#include <cereal/cereal.hpp>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "storage/cursor.h"

namespace tidemark::storage {

struct BlobWriter : cereal::OutputArchive<BlobWriter, cereal::AllowEmptyClassElision> {
  BlobWriter() : OutputArchive(this) {}

  [[gnu::always_inline]] void copy(const void* data, std::size_t size) {
    if (size > bytes.size() - used) [[unlikely]]
      bytes.resize(2 * (used + size));
    if (size > 0) std::memcpy(bytes.data() + used, data, size);
    used += size;
  }

  std::string bytes = std::string(1000, '\0');
  std::size_t used = 0;
};

struct BlobReader : cereal::InputArchive<BlobReader, cereal::AllowEmptyClassElision> {
  explicit BlobReader(std::string_view bytes) : InputArchive(this), rest(bytes) {}

  [[noreturn, gnu::noinline]] static void fail() { throw create_corruption_error(); }

  [[gnu::always_inline]] void copy(void* data, std::size_t size) {
    if (size > rest.size()) fail();
    if (size > 0) std::memcpy(data, rest.data(), size);
    rest.remove_prefix(size);
  }

  std::string_view rest;
};

template <class T>
concept BlobArchive = std::is_same_v<T, BlobWriter> || std::is_same_v<T, BlobReader>;

template <class T>
  requires std::is_arithmetic_v<T>
[[gnu::always_inline]] inline void serialize(BlobArchive auto& archive, T& number) {
  archive.copy(&number, sizeof number);
}

template <class T>
void serialize(BlobArchive auto& archive, cereal::BinaryData<T>& block) {
  archive.copy(block.data, block.size);
}

template <class T>
void serialize(BlobArchive auto& archive, cereal::NameValuePair<T>& named) {
  archive(named.value);
}

template <class T>
void serialize(BlobArchive auto& archive, cereal::SizeTag<T>& tag) {
  archive(tag.size);
}

}  // namespace tidemark::storage

CEREAL_SETUP_ARCHIVE_TRAITS(tidemark::storage::BlobReader, tidemark::storage::BlobWriter)
