#include "parsers/buffer.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "parsers/json.h"

namespace tidemark {
namespace {

constexpr std::uint64_t k_initial_size = std::uint64_t{1} << 20U;

// Memory for one document, reused so that ordinary reports cause no allocation or page fault. It is whole pages,
// since copying and indexing are faster on aligned memory, and a huge document then grows without a second copy.
class Buffer {
 public:
  Buffer() : bytes_(check_mapping(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { munmap(bytes_, size_); }

  // Preserves the content.
  char* reserve(std::size_t size) {
    constexpr std::size_t k_max_retained_size = 8UZ << 20U;
    if (size > size_ || (size_ > k_max_retained_size && size < k_max_retained_size)) {
      bytes_ = check_mapping(mremap(bytes_, size_, size, MREMAP_MAYMOVE));
      size_ = size;
    }
    return bytes_;
  }

 private:
  static char* check_mapping(void* address) {
    if (address == MAP_FAILED) throw std::bad_alloc();
    return static_cast<char*>(address);
  }

  std::size_t size_ = k_initial_size;
  char* bytes_;
};

}  // namespace

std::string_view read_all(Stream& stream, std::uint64_t max_bytes) {
  thread_local Buffer buffer;
  std::size_t size = 0;
  for (std::uint64_t capacity = stream.size().value_or(std::min(k_initial_size, max_bytes)); capacity <= max_bytes;) {
    char* bytes = buffer.reserve(capacity + 1 + json::k_padding);
    size += stream.read(bytes + size, capacity + 1 - size);
    if (size <= capacity) {
      std::fill_n(bytes + size, json::k_padding, ' ');
      return {bytes, size};
    }
    capacity = capacity == max_bytes ? capacity + 1 : std::min(std::max(2 * capacity, k_initial_size), max_bytes);
  }
  throw ArtifactError::create_rejected(
      fmt::format("it is over {} bytes once unpacked (limits.report_bytes)", max_bytes));
}

}  // namespace tidemark
