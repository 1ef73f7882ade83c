#include "base/inflater.hpp"

#include <fmt/format.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>

#include "base/errors.hpp"
#include "base/units.hpp"

namespace hello {
namespace {

constexpr int kEitherHeader = MAX_WBITS + 32;
constexpr int kNoHeader = -MAX_WBITS;

/// No compressor begins bare data with the first byte of gzip's or zlib's header.
bool begins_with_header(std::string_view input) {
  return input.front() == '\x1f' || (input.front() & 0x8f) == Z_DEFLATED;
}

}  // namespace

Inflater::Inflater(Header header) : stream_(std::make_unique<z_stream>()), header_(header) {
  if (inflateInit2(stream_.get(), kEitherHeader) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() {
  inflateEnd(stream_.get());
}

void Inflater::reset() {
  inflateReset(stream_.get());
}

InflateProgress Inflater::step(std::string_view input, std::span<char> output) {
  z_stream& stream = *stream_;
  if (header_ == Header::kOptional && stream.total_in == 0 && !input.empty())
    inflateReset2(&stream, begins_with_header(input) ? kEitherHeader : kNoHeader);
  // zlib counts in 32 bits.
  const uInt available = stream.avail_in = static_cast<uInt>(std::min(input.size(), 1024 * kMiB));
  const uInt room = stream.avail_out = static_cast<uInt>(std::min(output.size(), 1024 * kMiB));
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  const int status = ::inflate(&stream, Z_NO_FLUSH);
  InflateProgress progress{available - stream.avail_in, room - stream.avail_out, status == Z_STREAM_END};
  if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
    progress.error = stream.msg != nullptr ? stream.msg : zError(status);
  return progress;
}

bool Inflater::inflate_all(std::string_view compressed, std::size_t limit, std::string& out,
                           const std::function<void(std::size_t)>& on_allocate) {
  out.clear();
  std::size_t read = 0;
  std::size_t written = 0;
  for (InflateProgress last{.is_at_end = true}; !last.is_at_end || read < compressed.size();) {
    if (last.is_at_end) reset();
    // One byte beyond the limit shows that it was passed.
    if (written == out.size()) {
      const std::size_t size = std::min(std::max(2 * written, 2 * kKiB), limit) + 1;
      if (on_allocate) on_allocate(size);
      out.resize(size);
    }
    last = step(compressed.substr(read), std::span(out).subspan(written));
    read += last.consumed;
    written += last.produced;
    if (written > limit) return false;
    if (last.error != nullptr || (!last.is_at_end && last.consumed + last.produced == 0)) {
      throw UsageError(
          fmt::format("{}, at byte {}", last.error != nullptr ? last.error : "the data is cut short", read));
    }
  }
  out.resize(written);
  return true;
}

}  // namespace hello
