#include <zlib.h>

#include <cstdlib>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "results/histogram.hpp"

namespace {

using hello::stats::Histogram;
using hello::stats::PackedHistogram;

/// Wraps counts in a good header and good compression, which random bytes would never get past.
std::string framed(std::string_view counts) {
  const auto length = [](std::size_t size) {
    return std::string{static_cast<char>(size >> 24), static_cast<char>(size >> 16),
                       static_cast<char>(size >> 8), static_cast<char>(size)};
  };
  std::string plain =
      "\x1c\x84\x93\x13" + length(counts.size()) + length(0) + length(3) + length(0) + length(1);
  plain.append(16, '\0').append(counts);
  uLongf size = compressBound(plain.size());
  std::string compressed(size, '\0');
  compress2(reinterpret_cast<Bytef*>(compressed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
            plain.size(), Z_NO_COMPRESSION);
  return hello::to_base64("\x1c\x84\x93\x14" + length(size) + compressed.substr(0, size));
}

void try_decoding(const std::string& text, const hello::stats::Totals& totals) {
  try {
    const Histogram histogram = PackedHistogram::decode(text, totals).unpack();
    const PackedHistogram again(histogram);
    if (histogram.percentile(50) < histogram.min() || histogram.percentile(50) > histogram.max() ||
        PackedHistogram::decode(again.encode(), again.totals()).unpack().percentile(90) !=
            histogram.percentile(90)) {
      std::abort();
    }
  } catch (const hello::UsageError&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 4) return 0;
  const std::uint64_t max = std::uint64_t{data[2]} << (data[3] % 64);
  const hello::stats::Totals totals{data[0], data[1], max, hello::stats::Totals::Sum{max} * data[0]};
  const std::string_view rest(reinterpret_cast<const char*>(data) + 4, size - 4);
  try_decoding(framed(rest), totals);
  try_decoding(hello::to_base64(rest), totals);
  return 0;
}
