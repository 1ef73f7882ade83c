#include <brotli/encode.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "services/httpbin/handlers.hpp"

// The routes whose point is how the body comes: encoded, late, in pieces or in part.

namespace hello::server::httpbin {
namespace {

constexpr std::string_view kBinary = "application/octet-stream";
constexpr std::uint64_t kMostBytes = 100 * kKiB;
constexpr std::uint64_t kMostDrippedBytes = 10 * kMiB;
constexpr std::uint64_t kMostLines = 100;
constexpr double kLongestDelay = 10;
constexpr double kLongestDuration = 3600;
constexpr double kLargestNumber = 1e15;

/// A window of 4 KiB suits a reply of this size, and is quicker to set up than the usual one.
constexpr int kWindowBits = 12;
constexpr int kGzipWrapper = 16;

std::string zlib_compressed(std::string text, int window_bits) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_bits, 4, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  ::deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string brotli_compressed(std::string_view text) {
  std::size_t size = BrotliEncoderMaxCompressedSize(text.size());
  std::string packed(size, '\0');
  if (BrotliEncoderCompress(1, kWindowBits, BROTLI_MODE_TEXT, text.size(),
                            reinterpret_cast<const std::uint8_t*>(text.data()), &size,
                            reinterpret_cast<std::uint8_t*>(packed.data())) == BROTLI_FALSE) {
    throw std::bad_alloc();
  }
  packed.resize(size);
  return packed;
}

template <typename Compress>
void send_compressed(Call& call, std::string_view member, std::string_view coding, const Compress& compress) {
  reflect(call, kHeaders | kMethod | kOrigin, member);
  call.response.storage = compress(call.response.storage);
  call.reserve(call.response.storage.capacity() + call.response.headers.lines().size() + kKiB);
  call.response.headers.add("Content-Encoding", coding);
  call.send_json();
}

Dribble in_chunks(const Call& call) {
  const double asked = call.number_arg("chunk_size", 10 * kKiB, -kLargestNumber, kLargestNumber);
  const auto size = static_cast<std::uint64_t>(std::max(asked, 1.0));
  return {.pieces = std::max<std::uint64_t>(1, (call.response.body.size() + size - 1) / size),
          .piece_size = size};
}

struct ByteRange {
  std::uint64_t first;
  std::uint64_t last;
};

/// The one range of a Range header, or all `size` bytes if it has none. It may lie outside them.
ByteRange asked_range(const Call& call, std::uint64_t size) {
  std::string_view text = call.request.headers.find("Range").value_or("");
  if (trim(take_until(text, '=')) != "bytes" || text.find(',') != std::string_view::npos) text = {};
  const auto first = to_unsigned(trim(take_until(text, '-')));
  const auto last = to_unsigned(trim(text));
  if (first) return {*first, last.value_or(size - 1)};
  return {size - std::min(size, last.value_or(size)), size - 1};
}

}  // namespace

void gzip(Call& call) {
  send_compressed(call, R"("gzipped":true,)", "gzip",
                  [](const std::string& text) { return zlib_compressed(text, kWindowBits + kGzipWrapper); });
}

void deflate(Call& call) {
  // Clients tell zlib's format from raw deflate by the first byte, which they expect to name the usual
  // window.
  send_compressed(call, R"("deflated":true,)", "deflate",
                  [](const std::string& text) { return zlib_compressed(text, MAX_WBITS); });
}

void brotli(Call& call) {
  send_compressed(call, R"("brotli":true,)", "br", brotli_compressed);
}

void base64(Call& call) {
  std::string text = call.segments[0];
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  text.append((4 - text.size() % 4) % 4, '=');
  auto bytes = from_base64(text);
  if (!bytes) throw UsageError(fmt::format("'{}' is not base64", printable(call.segments[0])));
  call.response.storage = std::move(*bytes);
  call.send_stored(kPlainText);
}

void delay(Call& call) {
  const auto seconds = to_double(call.segments[0]);
  if (!seconds || *seconds < 0)
    throw UsageError(fmt::format("'{}' is not a number of seconds", printable(call.segments[0])));
  reflect(call, kLikeGet | kBody);
  call.response.delay += from_seconds(std::min(*seconds, kLongestDelay));
}

void drip(Call& call) {
  static constexpr auto kAsterisks = [] {
    std::array<char, 4 * kKiB> block{};
    block.fill('*');
    return block;
  }();
  const auto size = std::min(static_cast<std::uint64_t>(call.number_arg("numbytes", 10, 1, kLargestNumber)),
                             kMostDrippedBytes);
  call.dribble = Dribble{.pieces = size,
                         .piece_size = 1,
                         .duration = from_seconds(call.number_arg("duration", 2, 0, kLongestDuration)),
                         .waits_first = false,
                         .declares_size = true};
  if (call.dribble->duration == Duration::zero()) call.dribble.reset();
  call.response.status = static_cast<int>(call.number_arg("code", 200, 200, 999));
  call.response.delay += from_seconds(call.number_arg("delay", 0, 0, kLongestDuration));
  call.response.content_type = kBinary;
  call.response.body = http::Body::repeating({kAsterisks.data(), kAsterisks.size()}, 0, size);
}

void range(Call& call) {
  constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz";
  const std::uint64_t size = call.whole_segment(0);
  const double seconds = call.number_arg("duration", 0, 0, kLongestDuration);
  http::Response& response = call.response;
  response.headers.add("ETag", fmt::format("range{}", size));
  response.headers.add("Accept-Ranges", "bytes");
  if (size == 0 || size > kMostBytes)
    return response.set_error(404, "the number of bytes must be from 1 to 102400");
  const auto [first, last] = asked_range(call, size);
  if (first > last || last >= size) {
    response.headers.add("Content-Range", fmt::format("bytes */{}", size));
    response.status = 416;
    response.content_type = kPlainText;
    return;
  }
  const std::uint64_t length = last - first + 1;
  response.status = length == size ? 200 : 206;
  response.headers.add("Content-Range", fmt::format("bytes {}-{}/{}", first, last, size));
  response.content_type = kBinary;
  response.body = http::Body::repeating(kAlphabet, first % kAlphabet.size(), length);
  if (seconds == 0) return;
  call.dribble = in_chunks(call);
  call.dribble->duration = from_seconds(seconds * static_cast<double>(length) / static_cast<double>(size));
  call.dribble->declares_size = true;
}

void stream(Call& call) {
  const std::uint64_t lines = std::min(call.whole_segment(0), kMostLines);
  reflect(call, kLikeGet);
  std::string& out = call.response.storage;
  const std::string members = out.substr(1);
  const std::size_t size = lines * (members.size() + sizeof R"({"id":99,)");
  call.reserve(size);
  out.clear();
  out.reserve(size);
  for (std::uint64_t id = 0; id < lines; ++id)
    fmt::format_to(std::back_inserter(out), R"({{"id":{},{})", id, members);
  call.send_json();
  call.dribble = Dribble{.pieces = lines};
}

void stream_bytes(Call& call) {
  const std::uint64_t size = std::min(call.whole_segment(0), kMostBytes);
  const auto seed = static_cast<std::int64_t>(call.number_arg("seed", 0, -kLargestNumber, kLargestNumber));
  call.reserve(size);
  Random random(call.args.find_in_any_case("seed") ? static_cast<std::uint64_t>(seed)
                                                   : call.workspace.unique.next());
  call.response.storage = random.bytes(size);
  call.send_stored(kBinary);
  call.dribble = in_chunks(call);
}

}  // namespace hello::server::httpbin
