#include <fmt/format.h>

#include "base/text.hpp"
#include "decoding.hpp"

namespace hello::notif::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

std::string with_value(const std::string& value) {
  return cbor_with("\xa1" + cbor_text("v") + value);
}

TEST(Cbor, ConvertsValues) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"1b ffffffffffffffff", "18446744073709551615"},
      {"3b ffffffffffffffff", "-18446744073709551616"},
      {"20", "-1"},
      {"84 f4 f5 f6 f7", "[false,true,null,null]"},
      {"82 e0 f8ff", "[null,null]"},
      {"83 f93e00 fa3dcccccd fb7ff8000000000000", "[1.5,0.1,null]"},
      {"85 f90001 f9c400 f97bff f97c00 f97e00", "[5.9604645e-08,-4,65504,null,null]"},
      {"43 010203", R"("AQID")"},
      {"5f 4101 420203 ff", R"("AQID")"},
      {"7f 6122 60 6101 ff", R"("\"\u0001")"},
      {"9f bfff 80 ff", "[{},[]]"},
      {"c4 82 21 186e", R"("1.10")"},
      {"c4 9f 22 24 ff", R"("-0.005")"},
      {"c4 82 03 02", R"("2e3")"},
      {"c4 83 01 02 03", "[1,2,3]"},
      {"c2 49 010000000000000000", "18446744073709551616"},
      {"c3 49 010000000000000000", "-18446744073709551617"},
      {"c3 40", "-1"},
      {"c3 58 42" + repeated("00", 66), "\"~" + repeated("A", 88) + "\""},
      {"c6 d82c 6161", R"("a")"},
  };
  for (const auto& [hex, json] : cases) {
    EXPECT_EQ(decoded(with_value(from_hex(hex)), kCbor).payload, json_with(R"("m:e":{"v":)" + json + "}"));
  }
}

TEST(Cbor, ResolvesSids) {
  // {2601: {1: time, 57400: {2: [{1: 7}], -1: 8, 47(70000): 9, "name": {5: 0}}}}
  const std::string body = from_hex("a1 190a29 a2 01") + cbor_text(kTime) +
                           from_hex("19e038 a4 02 81a10107 20 08 d82f1a00011170 09 646e616d65 a10500");
  const Notification notification = decoded(body, kCbor);
  EXPECT_EQ(notification.event, "60001");
  EXPECT_EQ(notification.payload,
            R"({"2601":{"2602":")" + kTime +
                R"(","60001":{"60003":[{"60004":7}],"60000":8,"70000":9,"name":{"5":0}}}})");
  EXPECT_THAT(refusal(body, {{Encoding::kCbor}, "", CborKeys::kNames}), HasSubstr("id=name"));
  EXPECT_THAT(refusal(body, {{Encoding::kCbor}, "", CborKeys::kSids}), HasSubstr("id=sid"));
}

TEST(Cbor, TakesEverySidEnvelope) {
  const std::string event = cbor_text("m:e") + "\xa0";
  const std::string time = cbor_text(kTime);
  for (const std::string& body : {
           from_hex("a1 190a28 a2 01") + time + event,
           from_hex("d9d9f7 a1 1909f7 bf 01 c0") + time + event + "\xff",
           from_hex("a1 190b8d a4 03 6172 04 00 02") + time + from_hex("01 a1") + event,
           from_hex("a1 190b8e a2 02") + time + from_hex("01 a1") + event,
           "\xa1" + cbor_text("ietf-https-notif:notification") + from_hex("a2 190a2a") + time + event,
       }) {
    const Notification notification = decoded(body, kCbor);
    EXPECT_EQ(notification.event, "e");
    EXPECT_EQ(notification.event_time, kTime);
  }
}

TEST(Cbor, RefusalsNameTheCause) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"ff", "a break"},
      {"bf 6161 ff", "a break"},
      {"1c", "no item begins with 0x1c"},
      {"f8 00", "no item begins with 0xf8"},
      {"61 ff", "not UTF-8"},
      {"7f 4100 ff", "its pieces"},
      {"7f 7f ff ff", "its pieces"},
      {"7b ffffffffffffffff", "ends inside"},
      {"5b fffffffffffffff7", "ends inside"},
      {"9b ffffffffffffffff 00", "ends inside"},
      {"a1 f4 00", "neither a name nor a SID"},
      {"a1 00 00", "SID outside"},
      {"a1 1b8000000000000000 00", "SID outside"},
      {"a1 3bffffffffffffffff 00", "SID outside"},
      {"00 00", "more bytes follow"},
  };
  for (const auto& [hex, cause] : cases) {
    EXPECT_THAT(refusal(with_value(from_hex(hex)), kCbor), HasSubstr(cause)) << hex;
  }
  EXPECT_THAT(refusal(from_hex("a1 1864 a0"), kCbor), HasSubstr("\"100\" is not a known envelope"));
  EXPECT_THAT(refusal(from_hex("a1 190a29 a1 01 c1 00"), kCbor), EndsWith("2024-02-01T12:00:00Z, at byte 7"));

  const std::string whole = with_value(from_hex("9f 1903e8 7f6161ff ff"));
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(refusal(whole.substr(0, size), kCbor), HasSubstr("ends inside")) << size;
  }
}

TEST(Cbor, EveryByteOfATextIsChecked) {
  for (std::size_t size = 1; size < 70; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      std::string text(size, 'a');
      text[at] = '\x80';
      ASSERT_FALSE(is_utf8(text)) << at << " of " << size;
    }
  }
  EXPECT_THAT(refusal(with_value("\xa1" + cbor_text("abcdefgh\x80") + "\x01"), kCbor),
              HasSubstr("not UTF-8"));
}

TEST(Cbor, OnlyReservedFirstBytesBeginNoItem) {
  for (int first = 0; first < 256; ++first) {
    const int type = first >> 5;
    const int low_bits = first & 31;
    const bool is_reserved =
        (low_bits >= 28 && low_bits <= 30) || (low_bits == 31 && (type < 2 || type == 6));
    const std::string message = refusal(with_value(static_cast<char>(first) + std::string(" ")), kCbor);
    EXPECT_EQ(message.find(fmt::format("no item begins with 0x{:02x}", first)) != std::string::npos,
              is_reserved)
        << first;
  }
}

TEST(Cbor, TheNumberOfSidKeysIsLimited) {
  EXPECT_THAT(refusal(cbor_with("\xbf" + repeated("\x01\xf4", kMaxNodes + 1) + "\xff"), kCbor),
              HasSubstr("SID keys than the limit of 1000000"));
}

TEST(Cbor, NestingIsLimitedAndTagsDoNotNest) {
  EXPECT_EQ(refusal(with_value(repeated("\x81", 124) + "\x80"), kCbor), "accepted");
  EXPECT_THAT(refusal(with_value(repeated("\x81", 125) + "\x80"), kCbor), HasSubstr("limit of 128"));
  EXPECT_THAT(refusal(with_value(repeated("\xa1\x01", 100'000)), kCbor), HasSubstr("limit of 128"));
  EXPECT_EQ(refusal(with_value(repeated("\xc1", 1'000'000) + "\x01"), kCbor), "accepted");
}

}  // namespace
}  // namespace hello::notif::testing
