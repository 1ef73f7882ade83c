#include "base/text.hpp"

#include <gtest/gtest.h>

#include "base/clock.hpp"
#include "base/regex.hpp"

namespace hello {
namespace {

using namespace std::literals;

TEST(Text, PrintableKeepsTextAndEscapesTheRest) {
  EXPECT_EQ(printable("grüß 日本"), "grüß 日本");
  EXPECT_EQ(printable("a\r\n\x1b[2J\0"sv), "a\\r\\n\\x1b[2J\\x00");
  EXPECT_EQ(printable("\xc2\x9b\xff\xed\xa0\x80"), "\\xc2\\x9b\\xff\\xed\\xa0\\x80");
  EXPECT_EQ(printable("abcdef", 3), "abc...");
}

TEST(Text, Base64RoundTripsAndRefusesDamage) {
  for (const std::string_view bytes : {""sv, "a"sv, "ab"sv, "abc"sv, "\0\xff\0\0"sv}) {
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
  }
  EXPECT_EQ(to_base64("ab"), "YWI=");
  for (const char* bad : {"YWI", "Y=I=", "YW=I", "====", "Y!I="})
    EXPECT_EQ(from_base64(bad), std::nullopt) << bad;
}

TEST(Text, Rfc3339) {
  const WallTime time(1'706'788'800'123'456us);
  EXPECT_EQ(format_rfc3339(time), "2024-02-01T12:00:00.123456Z");
  EXPECT_EQ(parse_rfc3339("2024-02-01T13:30:00.123456+01:30"), time);
  for (const char* bad : {"2023-02-29T00:00:00Z", "2024-02-01T12:00:00", "2024-02-01T24:00:00Z", "2024"}) {
    EXPECT_EQ(parse_rfc3339(bad), std::nullopt) << bad;
  }
}

TEST(Regex, MatchesBytesThatAreNotUtf8) {
  const std::string message = "\x81\xa4type\xa9heartbeat";
  for (const char* pattern : {"type.heartbeat", R"(^\x81\xa4type)", "\xa9heart"})
    EXPECT_TRUE(Regex(pattern).occurs_in(message)) << pattern;
  EXPECT_FALSE(Regex(R"(type\x{4e2d})").occurs_in(message));
  EXPECT_EQ(Regex("^.").extract("été"), "é");
}

}  // namespace
}  // namespace hello
