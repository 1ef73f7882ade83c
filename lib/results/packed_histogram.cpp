#include <zlib.h>

#include "base/errors.hpp"
#include "base/inflater.hpp"
#include "base/text.hpp"
#include "results/histogram.hpp"

namespace hello::stats {
namespace {

constexpr std::uint32_t kPlainCookie = 0x1c849313;
constexpr std::uint32_t kCompressedCookie = 0x1c849314;
constexpr std::size_t kHeaderSize = 40;
constexpr std::size_t kBuckets = Histogram::bucket_of(Histogram::kLargest) + 1;
constexpr std::size_t kLongestVarint = 9;
constexpr std::uint64_t kDigits = 3;

void require(bool condition, const char* otherwise) {
  if (!condition) throw UsageError(otherwise);
}

/// ZigZag, then seven bits a byte, except that the ninth byte holds eight.
void append_varint(std::string& out, std::int64_t value) {
  std::uint64_t bits = (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
  for (std::size_t size = 1; bits >= 0x80 && size < kLongestVarint; ++size, bits >>= 7) {
    out += static_cast<char>(bits | 0x80);
  }
  out += static_cast<char>(bits);
}

std::int64_t take_varint(std::string_view& bytes) {
  std::uint64_t bits = 0;
  for (std::size_t size = 1;; ++size) {
    require(!bytes.empty(), "a count is cut off");
    const std::uint64_t byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    bits |= (size == kLongestVarint ? byte : byte & 0x7f) << (7 * (size - 1));
    if (size == kLongestVarint || byte < 0x80) return static_cast<std::int64_t>((bits >> 1) ^ -(bits & 1));
  }
}

/// Calls `visit(bucket, count)` for each bucket that is not empty.
template <typename Visit>
void for_each_bucket(std::string_view runs, const Visit& visit) {
  for (std::uint64_t bucket = 0; !runs.empty();) {
    const std::int64_t value = take_varint(runs);
    const std::uint64_t width = value < 0 ? -static_cast<std::uint64_t>(value) : 1;
    require(width <= kBuckets - bucket, "it runs past the largest value");
    if (value > 0) visit(bucket, static_cast<std::uint64_t>(value));
    bucket += width;
  }
}

void append_big_endian(std::string& out, std::uint64_t value, int size) {
  while (size-- > 0) out += static_cast<char>(value >> (8 * size));
}

std::uint64_t big_endian(std::string_view bytes, std::size_t at, std::size_t size) {
  std::uint64_t value = 0;
  for (const char c : bytes.substr(at, size)) value = value << 8 | static_cast<unsigned char>(c);
  return value;
}

/// Writers differ in the cookie's second-lowest digit.
bool has_cookie(std::string_view bytes, std::uint32_t cookie) {
  return (big_endian(bytes, 0, 4) | 0xf0) == (cookie | 0xf0);
}

std::string inflate(std::string_view compressed) {
  try {
    if (std::string plain; Inflater().inflate_all(compressed, kHeaderSize + kBuckets * kLongestVarint, plain))
      return plain;
  } catch (const UsageError&) {
    require(false, "its compressed data is damaged");
  }
  throw UsageError("it is larger than any histogram can be");
}

void check_against(std::string_view runs, const Totals& totals) {
  Totals buckets;
  for_each_bucket(runs, [&](std::uint64_t bucket, std::uint64_t count) {
    require(count <= totals.count - buckets.count, "it holds more samples than its count says");
    buckets.add({count, bucket, bucket, 0});
  });
  require(buckets.count == totals.count, "it holds fewer samples than its count says");
  if (totals.count == 0) return;
  require(totals.min <= totals.max && buckets.min == Histogram::bucket_of(totals.min) &&
              buckets.max == Histogram::bucket_of(totals.max),
          "its minimum or maximum does not agree with its buckets");
  require(totals.sum >= Totals::Sum{totals.min} * totals.count &&
              totals.sum <= Totals::Sum{totals.max} * totals.count,
          "its sum does not agree with its minimum and maximum");
}

}  // namespace

PackedHistogram::PackedHistogram(const Histogram& histogram) : totals_(histogram.totals_) {
  if (totals_.count == 0) return;
  std::size_t next = 0;
  for (std::size_t i = Histogram::bucket_of(totals_.min); i <= Histogram::bucket_of(totals_.max); ++i) {
    if (histogram.counts_[i] == 0) continue;
    if (const auto gap = static_cast<std::int64_t>(i - next)) append_varint(runs_, gap == 1 ? 0 : -gap);
    append_varint(runs_, static_cast<std::int64_t>(histogram.counts_[i]));
    next = i + 1;
  }
  runs_.shrink_to_fit();
}

Histogram PackedHistogram::unpack() const {
  Histogram histogram;
  if (totals_.count == 0) return histogram;
  histogram.totals_ = totals_;
  histogram.grow(Histogram::bucket_of(totals_.max));
  for_each_bucket(runs_, [&](std::size_t bucket, std::uint64_t count) { histogram.counts_[bucket] = count; });
  return histogram;
}

std::string PackedHistogram::encode() const {
  // Readers size their arrays by the stated range, and add intervals most easily when all state the same.
  constexpr std::uint64_t kUsualRange = Duration(std::chrono::hours(1)).count();
  const std::string_view runs = runs_.empty() ? std::string_view("\0", 1) : runs_;
  std::string plain;
  append_big_endian(plain, kPlainCookie, 4);
  append_big_endian(plain, runs.size(), 4);
  append_big_endian(plain, 0, 4);  // The normalizing offset.
  append_big_endian(plain, kDigits, 4);
  append_big_endian(plain, 1, 8);  // The lowest discernible value.
  append_big_endian(plain, std::max(kUsualRange, totals_.max), 8);
  append_big_endian(plain, std::bit_cast<std::uint64_t>(1.0), 8);
  plain += runs;

  uLongf size = compressBound(plain.size());
  std::string compressed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(compressed.data()), &size,
               reinterpret_cast<const Bytef*>(plain.data()), plain.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string framed;
  append_big_endian(framed, kCompressedCookie, 4);
  append_big_endian(framed, size, 4);
  return to_base64(framed.append(compressed, 0, size));
}

PackedHistogram PackedHistogram::decode(std::string_view text, const Totals& totals) {
  const std::string framed = from_base64(text).value_or("");
  require(framed.size() >= 8 && has_cookie(framed, kCompressedCookie),
          "it is not a compressed V2 HdrHistogram in base64");
  require(big_endian(framed, 4, 4) == framed.size() - 8, "its length is wrong");
  const std::string plain = inflate(std::string_view(framed).substr(8));
  require(plain.size() >= kHeaderSize && has_cookie(plain, kPlainCookie), "its header is damaged");
  require(big_endian(plain, 4, 4) == plain.size() - kHeaderSize, "its length is wrong");
  require(
      big_endian(plain, 8, 4) == 0 && big_endian(plain, 12, 4) == kDigits && big_endian(plain, 16, 8) == 1,
      "it does not count from 1 with three significant digits");

  const std::string_view runs = std::string_view(plain).substr(kHeaderSize);
  check_against(runs, totals);
  PackedHistogram packed;
  if (totals.count == 0) return packed;
  packed.runs_ = runs;
  packed.totals_ = totals;
  return packed;
}

}  // namespace hello::stats
