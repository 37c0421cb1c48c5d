#include "parsers/stream.h"

namespace tidemark {

std::size_t Stream::read(char* buffer, std::size_t size) {
  std::size_t filled = head_ && position_ < head_->size() ? head_->copy(buffer, size, position_) : 0;
  while (filled < size) {
    const std::size_t count = fetch(buffer + filled, size - filled, position_ + filled);
    if (count == 0) break;
    filled += count;
  }
  position_ += filled;
  return filled;
}

std::string_view Stream::peek() {
  if (!head_) {
    constexpr std::size_t k_head_bytes = 4096;
    std::string bytes(k_head_bytes, '\0');
    bytes.resize(read(bytes.data(), bytes.size()));
    head_ = std::move(bytes);
    position_ = 0;
  }
  return *head_;
}

void Stream::seek(std::uint64_t offset) { position_ = offset; }

}  // namespace tidemark
