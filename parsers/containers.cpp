#include "parsers/containers.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>
#include <utility>
#include <vector>

namespace tidemark {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t k_block_bytes = std::size_t{64} << 10U;
constexpr std::int64_t k_tar_block_bytes = 512;

ContainerError create_truncation_error() {
  return ContainerError(ArtifactError::create_incomplete("the archive is cut short"));
}
ContainerError create_corruption_error() {
  return ContainerError(ArtifactError::create_rejected("the archive is corrupt; upload it again"));
}

// zlib rather than libarchive's gzip filter, which does not check the CRC.
class GzipStream final : public Stream {
 public:
  GzipStream(Stream& packed, ByteMeter meter) : packed_(packed), meter_(std::move(meter)) {
    constexpr int k_gzip_header = 16;
    if (inflateInit2(&zlib_, MAX_WBITS + k_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&zlib_); }

 private:
  std::size_t fetch(char* buffer, std::size_t size, std::uint64_t /*offset*/) override {
    const auto capacity = static_cast<uInt>(std::min<std::size_t>(size, 1UZ << 20U));
    zlib_.next_out = reinterpret_cast<Bytef*>(buffer);
    zlib_.avail_out = capacity;
    while (zlib_.avail_out == capacity) {
      if (zlib_.avail_in == 0) {
        zlib_.next_in = reinterpret_cast<Bytef*>(block_.data());
        zlib_.avail_in = static_cast<uInt>(packed_.read(block_.data(), block_.size()));
      }
      // Gzip files may be joined end to end, or padded with zeros.
      if (ended_ && (zlib_.avail_in == 0 || *zlib_.next_in == 0)) break;
      if (ended_) inflateReset(&zlib_);
      const int result = inflate(&zlib_, Z_NO_FLUSH);
      if (result == Z_MEM_ERROR) throw std::bad_alloc();
      if (result == Z_BUF_ERROR) throw create_truncation_error();
      if (result != Z_OK && result != Z_STREAM_END) throw create_corruption_error();
      ended_ = result == Z_STREAM_END;
    }
    meter_(capacity - zlib_.avail_out);
    return capacity - zlib_.avail_out;
  }

  Stream& packed_;
  ByteMeter meter_;
  std::vector<char> block_ = std::vector<char>(k_block_bytes);
  z_stream zlib_{};
  bool ended_ = false;
};

// Runs libarchive on a Stream. An exception cannot cross its C frames, so it is saved and rethrown afterwards.
class Archive {
 public:
  explicit Archive(Stream& source) : source_(source), is_zip_(detect_container(source.peek()) == Container::zip) {
    if (!handle_) throw std::bad_alloc();
    if (!is_zip_) {
      archive_read_support_format_tar(get());
    } else if (source.can_seek()) {
      archive_read_support_format_zip_seekable(get());
      archive_read_set_seek_callback(get(), on_seek);
    } else {
      archive_read_support_format_zip_streamable(get());
    }
    if (archive_read_open(get(), this, nullptr, on_read, nullptr) == ARCHIVE_OK) return;
    is_at_end_ |= is_zip_;  // A zip's directory is at its very end.
    fail();
  }

  archive_entry* next() {
    archive_entry* entry = nullptr;
    const int result = archive_read_next_header(get(), &entry);
    if (result == ARCHIVE_OK || result == ARCHIVE_WARN) return entry;
    if (result != ARCHIVE_EOF || pending_exception_) fail();
    // libarchive accepts a tar that is truncated between two members. A complete one ends in zero blocks.
    const auto trailer_bytes = archive_filter_bytes(get(), 0) - archive_read_header_position(get());
    if (!is_zip_ && trailer_bytes < k_tar_block_bytes) throw create_truncation_error();
    return nullptr;
  }

  std::size_t read(char* buffer, std::size_t size) {
    const auto count = archive_read_data(get(), buffer, size);
    if (count < 0) fail();
    return static_cast<std::size_t>(count);
  }

 private:
  [[nodiscard]] archive* get() const { return handle_.get(); }

  [[noreturn]] void fail() const {
    if (pending_exception_) std::rethrow_exception(pending_exception_);
    if (archive_errno(get()) == ENOMEM) throw std::bad_alloc();
    throw is_at_end_ ? create_truncation_error() : create_corruption_error();
  }

  static la_ssize_t on_read(archive* /*unused*/, void* data, const void** block) {
    auto& self = *static_cast<Archive*>(data);
    try {
      *block = self.block_.data();
      const std::size_t count = self.source_.read(self.block_.data(), self.block_.size());
      self.is_at_end_ = count == 0;
      return static_cast<la_ssize_t>(count);
    } catch (...) {
      self.pending_exception_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t on_seek(archive* /*unused*/, void* data, la_int64_t offset, int whence) {
    Stream& source = static_cast<Archive*>(data)->source_;
    auto target = static_cast<std::uint64_t>(offset);
    if (whence == SEEK_CUR) target += source.get_position();
    if (whence == SEEK_END) target += source.size().value_or(0);
    if (target > source.size()) return ARCHIVE_FATAL;
    source.seek(target);
    return static_cast<la_int64_t>(target);
  }

  Stream& source_;
  bool is_zip_;
  bool is_at_end_ = false;
  std::exception_ptr pending_exception_;
  std::vector<char> block_ = std::vector<char>(k_block_bytes);
  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(), archive_read_free};
};

class MemberStream final : public Stream {
 public:
  MemberStream(Archive& archive, archive_entry* entry, const ByteMeter& meter) : archive_(archive), meter_(meter) {
    if (archive_entry_size(entry) > 0) size_ = archive_entry_size(entry);
  }

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return size_; }

 private:
  std::size_t fetch(char* buffer, std::size_t size, std::uint64_t /*offset*/) override {
    const std::size_t count = archive_.read(buffer, size);
    meter_(count);
    return count;
  }

  Archive& archive_;
  const ByteMeter& meter_;
  std::optional<std::uint64_t> size_;
};

}  // namespace

Container detect_container(std::string_view head) {
  constexpr std::size_t k_tar_magic_offset = 257;
  if (head.starts_with("\x1f\x8b")) return Container::gzip;
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) return Container::zip;
  if (head.size() < k_tar_magic_offset) return Container::none;
  const auto magic = head.substr(k_tar_magic_offset);
  return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv) ? Container::tar : Container::none;
}

std::unique_ptr<Stream> gunzip(Stream& packed, ByteMeter meter) {
  return std::make_unique<GzipStream>(packed, std::move(meter));
}

std::string compress_gzip(std::string_view bytes) {
  constexpr int k_gzip_window_bits = 16 + MAX_WBITS;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, k_gzip_window_bits, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) !=
      Z_OK)
    throw std::bad_alloc();
  std::string input(bytes);
  std::string output(deflateBound(&stream, input.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = static_cast<uInt>(output.size());
  deflate(&stream, Z_FINISH);
  output.resize(stream.total_out);
  deflateEnd(&stream);
  return output;
}

void for_each_member(Stream& archive, const ByteMeter& meter,
                     const std::function<void(const std::string& name, Stream* content)>& visit) {
  Archive reader(archive);
  while (archive_entry* entry = reader.next()) {
    if (archive_entry_is_encrypted(entry) != 0) {
      throw ContainerError(ArtifactError::create_rejected("the archive is encrypted; upload it without a password"));
    }
    // A zip member whose name cannot be decoded has none. Its content may still be a result.
    const char* name = archive_entry_pathname(entry);
    MemberStream content(reader, entry, meter);
    const bool is_file = archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
    visit(name == nullptr ? "unnamed.json" : name, is_file ? &content : nullptr);
  }
  // The checksum of a gzip around a tar comes after the tar's last block.
  std::vector<char> rest(k_block_bytes);
  while (!archive.can_seek() && archive.read(rest.data(), rest.size()) > 0) {
  }
}

}  // namespace tidemark
