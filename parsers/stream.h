#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tidemark {

// Bytes from a file, a decompressor or an archive member.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  // Fills `buffer`, and returns less than `size` only at the end.
  std::size_t read(char* buffer, std::size_t size);

  // Returns the first bytes without consuming them. Call it before any read().
  std::string_view peek();

  // The whole length, where it is known beforehand.
  [[nodiscard]] virtual std::optional<std::uint64_t> size() const { return std::nullopt; }

  // True only for regular files and memory.
  [[nodiscard]] virtual bool can_seek() const { return false; }
  void seek(std::uint64_t offset);
  [[nodiscard]] std::uint64_t get_position() const { return position_; }

 private:
  // Returns at least one byte, or 0 at the end. `offset` is where the previous call ended, unless the stream can seek.
  virtual std::size_t fetch(char* buffer, std::size_t size, std::uint64_t offset) = 0;

  std::optional<std::string> head_;
  std::uint64_t position_ = 0;
};

class MemoryStream final : public Stream {
 public:
  explicit MemoryStream(std::string_view bytes) : bytes_(bytes) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return bytes_.size(); }
  [[nodiscard]] bool can_seek() const override { return true; }

 private:
  std::size_t fetch(char* buffer, std::size_t size, std::uint64_t offset) override {
    return offset < bytes_.size() ? bytes_.copy(buffer, size, offset) : 0;
  }

  std::string_view bytes_;
};

}  // namespace tidemark
