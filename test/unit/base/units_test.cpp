#include "base/units.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"

namespace hello {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Units, Durations) {
  EXPECT_EQ(parse_duration("30"), 30s);
  EXPECT_EQ(parse_duration("500MS"), 500ms);
  EXPECT_EQ(parse_duration(" 1.5 s "), 1500ms);
  EXPECT_EQ(parse_duration("1m30s"), 90s);
  EXPECT_EQ(parse_lag("0.25"), 250us);
  EXPECT_EQ(parse_lag("2s"), 2s);
  for (const char* bad :
       {"", "s", "-1", "-0", "1x", "nan", "inf", "1m30", "1e400", "9000h", "1..2", "1,5s"}) {
    EXPECT_THROW(parse_duration(bad), UsageError) << bad;
  }
}

TEST(Units, Sizes) {
  EXPECT_EQ(parse_size("2000"), 2000U);
  EXPECT_EQ(parse_size("16KiB"), 16384U);
  EXPECT_EQ(parse_size("16 kib"), 16384U);
  EXPECT_EQ(parse_size("1MB"), 1'000'000U);
  EXPECT_EQ(parse_size("1mb"), 1'000'000U);
  EXPECT_EQ(parse_size("1.5MiB"), 1'572'864U);
  for (const char* bad : {"", "1.5", "-1", "1TBs", "1e30", "1 2"})
    EXPECT_THROW(parse_size(bad), UsageError) << bad;
}

TEST(Units, SpellingsWithTwoReadingsOfferTheClearOnes) {
  EXPECT_THAT([] { parse_size("1Mb"); }, ThrowsMessage<UsageError>(HasSubstr("1MiB")));
  EXPECT_THAT([] { parse_size("16k"); }, ThrowsMessage<UsageError>(HasSubstr("16KB")));
  EXPECT_THAT([] { parse_bits("10mbps"); }, ThrowsMessage<UsageError>(HasSubstr("10mbit")));
}

TEST(Units, BitsCountsRatesAndFractions) {
  EXPECT_EQ(parse_bits("1Gbit"), 1'000'000'000U);
  EXPECT_THROW(parse_bits("10"), UsageError);
  EXPECT_EQ(parse_count("10k"), 10'000U);
  EXPECT_EQ(parse_count("1e6"), 1'000'000U);
  EXPECT_THROW(parse_count("1.5"), UsageError);
  EXPECT_EQ(parse_rate("0.5/s"), 0.5);
  EXPECT_DOUBLE_EQ(parse_fraction("0.1%"), 0.001);
  EXPECT_THROW(parse_fraction("5"), UsageError);
}

TEST(Units, Formatting) {
  EXPECT_EQ(format_duration(50'240us), "50.2 ms");
  EXPECT_EQ(format_duration(999'900us), "1.00 s");
  EXPECT_EQ(format_duration(23us), "0.023 ms");
  EXPECT_EQ(format_size(2000), "2,000 B");
  EXPECT_EQ(format_size(16384), "16 KiB");
  EXPECT_EQ(format_size(1'572'864), "1.50 MiB");
  EXPECT_EQ(format_number(-123456.789, 1), "-123,456.8");
}

}  // namespace
}  // namespace hello
