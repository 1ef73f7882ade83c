#include "results/histogram.hpp"

#include <gmock/gmock.h>
#include <zlib.h>

#include "base/errors.hpp"
#include "base/random.hpp"
#include "base/text.hpp"

namespace hello::stats {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr const char* kReference = "HISTFAAAAC542pNpmSzMwMDAxwABzFCaEch0M9ixgMH+A1SEhYHpOD/TWgGm/X2MTACfWwdG";
constexpr Totals kReferenceTotals{6, 1, 1'000'000, 1'003'053};

std::string inflated(const std::string& text) {
  const std::string framed = *from_base64(text);
  std::string plain(1000, '\0');
  uLongf size = plain.size();
  EXPECT_EQ(uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                       reinterpret_cast<const Bytef*>(framed.data() + 8), framed.size() - 8),
            Z_OK);
  return plain.substr(0, size);
}

std::string with_payload(const std::string& payload) {
  const auto set_length = [](std::string& bytes, std::size_t length) {
    for (int i = 0; i < 4; ++i) bytes[7 - i] = static_cast<char>(length >> (8 * i));
  };
  std::string plain = inflated(kReference).substr(0, 40) + payload;
  set_length(plain, payload.size());
  uLongf size = compressBound(plain.size());
  std::string framed = from_base64(kReference)->substr(0, 8) + std::string(size, '\0');
  compress(reinterpret_cast<Bytef*>(framed.data() + 8), &size, reinterpret_cast<const Bytef*>(plain.data()),
           plain.size());
  set_length(framed, size);
  return to_base64(framed.substr(0, 8 + size));
}

TEST(Histogram, HasNoFiguresWhenEmptyOrCleared) {
  Histogram histogram;
  histogram.record(1s, 0);
  EXPECT_FALSE(histogram.min() || histogram.max() || histogram.mean() || histogram.percentile(50));
  histogram.record(5ms);
  histogram.clear();
  EXPECT_FALSE(histogram.percentile(50));
  histogram.record(1ms);
  histogram.record(9ms);
  EXPECT_EQ(histogram.percentile(51), 9ms);
}

TEST(Histogram, PercentilesAreOnTheScaleOfAHundred) {
  Histogram histogram;
  for (int i = 1; i <= 1000; ++i) histogram.record(Duration(i));
  EXPECT_EQ(histogram.percentile(0), 1ns);
  EXPECT_EQ(histogram.percentile(50), 500ns);
  EXPECT_EQ(histogram.percentile(99), 990ns);
  EXPECT_EQ(histogram.percentile(99.9), 999ns);
  EXPECT_EQ(histogram.percentile(100), 1000ns);
}

TEST(Histogram, ClampsWhatItCannotHoldAndSumsPast64Bits) {
  Histogram histogram;
  histogram.record(Duration::max(), 1'000'000);
  EXPECT_EQ(histogram.mean(), Duration(Histogram::kLargest));
  histogram.record(-1s);
  EXPECT_EQ(histogram.min(), 0s);
}

TEST(Histogram, AgreesWithSortingAfterAddingAndEncoding) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    std::vector<Duration> values(100 * (1 + random.below(10)));
    Histogram parts[2];
    for (Duration& value : values) {
      value = Duration(random.next() >> (20 + random.below(44)));
      parts[random.below(2)].record(value);
    }
    parts[0].add(parts[1]);
    const PackedHistogram packed(parts[0]);
    const Histogram histogram = PackedHistogram::decode(packed.encode(), packed.totals()).unpack();
    std::ranges::sort(values);
    EXPECT_EQ(histogram.min(), values.front());
    EXPECT_EQ(histogram.max(), values.back());
    for (const int percent : {1, 50, 75, 99}) {
      const Duration truth = values[values.size() * percent / 100 - 1];
      EXPECT_GE(histogram.percentile(percent), truth) << seed;
      EXPECT_LE(histogram.percentile(percent), truth + truth / 1000) << seed;
    }
  }
}

TEST(PackedHistogram, MatchesTheReferenceEncoding) {
  Histogram histogram;
  for (const int value : {1, 1, 3, 1000, 2048, 1'000'000}) histogram.record(Duration(value));
  EXPECT_EQ(inflated(PackedHistogram(histogram).encode()), inflated(kReference));
  EXPECT_EQ(PackedHistogram::decode(kReference, kReferenceTotals).unpack().percentile(50), 3ns);
}

TEST(PackedHistogram, KeepsACountThatNeedsNineBytes) {
  Histogram histogram;
  histogram.record(1ns, INT64_MAX);
  const PackedHistogram packed(histogram);
  EXPECT_THAT(inflated(packed.encode()), testing::EndsWith("\xfe\xff\xff\xff\xff\xff\xff\xff\xff"));
  EXPECT_EQ(PackedHistogram::decode(packed.encode(), packed.totals()).unpack().count(), INT64_MAX);
}

TEST(PackedHistogram, RefusesDamage) {
  const std::tuple<std::string, Totals, const char*> cases[] = {
      {"", {}, "not a compressed"},
      {std::string(kReference).substr(0, 40), kReferenceTotals, "length"},
      {std::string(kReference).replace(30, 4, "AAAA"), kReferenceTotals, "damaged"},
      {with_payload("\x80"), {}, "cut off"},
      {with_payload(std::string(9, '\xff')), {}, "past the largest"},
      {with_payload(std::string(5'000'000, '\0')), {}, "larger than any"},
      {kReference, {5, 1, 1'000'000, 1'003'053}, "more samples"},
      {kReference, {7, 1, 1'000'000, 1'003'053}, "fewer samples"},
      {kReference, {6, 1, 5000, 6000}, "maximum"},
      {kReference, {6, 1, 1'000'000, 0}, "sum"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { PackedHistogram::decode(std::get<0>(each), std::get<1>(each)); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(std::get<2>(each))));
  }
}

}  // namespace
}  // namespace hello::stats
