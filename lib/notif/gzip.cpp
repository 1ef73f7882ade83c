#include "notif/gzip.hpp"

#include <fmt/format.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "base/units.hpp"
#include "notif/notification.hpp"

namespace hello::notif {
namespace {

constexpr int kGzipWindowBits = MAX_WBITS + 16;

/// zlib counts in 32 bits.
uInt clamped(std::size_t size) {
  return static_cast<uInt>(std::min(size, 1024 * kMiB));
}

}  // namespace

Inflater::Inflater() : stream_(std::make_unique<z_stream>()) {
  if (inflateInit2(stream_.get(), kGzipWindowBits) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() {
  inflateEnd(stream_.get());
}

void Inflater::inflate(std::string_view compressed, std::size_t limit, std::string& out,
                       MemoryAccount& account) {
  z_stream& stream = *stream_;
  inflateReset(&stream);
  out.clear();
  std::size_t read = 0;
  std::size_t written = 0;
  while (true) {
    // One byte beyond the limit shows that it was passed.
    if (written == out.size()) {
      const std::size_t size = std::min(std::max(2 * written, 2 * kKiB), limit) + 1;
      account.charge(size);
      out.resize(size);
    }
    const uInt available = stream.avail_in = clamped(compressed.size() - read);
    const uInt room = stream.avail_out = clamped(out.size() - written);
    stream.next_in = reinterpret_cast<const Bytef*>(compressed.data() + read);
    stream.next_out = reinterpret_cast<Bytef*>(out.data() + written);
    const int status = ::inflate(&stream, Z_NO_FLUSH);
    read += available - stream.avail_in;
    written += room - stream.avail_out;

    if (written > limit) {
      throw Refusal(fmt::format("the body inflates to more than --max_body_size, {}", format_size(limit)),
                    Refusal::Kind::kTooLarge);
    }
    if (status == Z_STREAM_END && read == compressed.size()) break;
    if (status == Z_STREAM_END) {
      inflateReset(&stream);  // A gzip file may have several members.
    } else if (status != Z_OK) {
      throw Refusal(fmt::format("malformed gzip: {}, at byte {}",
                                stream.msg != nullptr ? stream.msg : "the data is cut short", read));
    }
  }
  out.resize(written);
}

}  // namespace hello::notif
