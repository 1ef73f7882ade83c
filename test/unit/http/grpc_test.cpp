#include <gmock/gmock.h>

#include "../../fuzz/grpc_transcript.hpp"
#include "grpc/fields.hpp"
#include "grpc/status.hpp"

namespace hello::http::grpc {
namespace {

using namespace std::literals;
using testing::ElementsAre;

TEST(GrpcFraming, GivesTheSameMessagesHoweverTheBytesAreSplit) {
  const std::string longest(kTranscriptLimit, 'x');
  const std::string good = "\0\0\0\0\2hi\0\0\0\0\0\0\0\0\x01\x2c"s + longest;
  const std::pair<std::string, std::string> endings[] = {
      {"\0\0\0\0\1!"s, "!"},
      {"\0\0\0"s, "error: a message that ends inside its prefix"},
      {"\0\0\0\0\3ab"s, "error: a message that ends after 2 B of 3 B"},
      {"\0\0\0\x01\x2d"s + good, "error: a message of 301 B, over the limit of 300 B"},
      {"\1\0\0\0\0"s + good, "error: a compressed message"},
      {"<html>"s + good, "error: a message whose first byte is 0x3c, not 0 or 1"}};
  for (const auto& [ending, last] : endings) {
    const std::string body = good + ending;
    for (std::size_t step = 1; step <= body.size(); ++step)
      ASSERT_THAT(transcript(body, step), ElementsAre("hi", "", longest, last)) << step;
  }
}

TEST(GrpcFraming, InflatesWhenAskedAndWithinItsLimit) {
  const std::string ten_letters = "\x01\x00\x00\x00\x0b\x78\x9c\x4b\x4c\x84\x01\x00\x14\xe1\x03\xcb"s;
  MessageReader reader(11, MessageReader::Compressed::kInflate);
  EXPECT_EQ(reader.only_message(ten_letters), "aaaaaaaaaa");
  EXPECT_EQ(reader.only_message("\1\0\0\0\2no"s), std::nullopt);
  EXPECT_EQ(reader.error()->kind, FramingError::Kind::kCompressed);
  reader = MessageReader(50, MessageReader::Compressed::kInflate);
  EXPECT_EQ(reader.only_message("\x01\x00\x00\x00\x0c\x78\x9c\x4b\x4c\xa4\x3d\x00\x00\x7a\x47\x25\xe5"s),
            std::nullopt);
  EXPECT_EQ(reader.error()->kind, FramingError::Kind::kTooLarge);
}

TEST(GrpcFraming, HoldsOnlyWhatHasArrived) {
  MessageReader reader(UINT32_MAX);
  std::string_view piece = "\0\xff\xff\xff\xffxyz"sv;
  EXPECT_EQ(reader.next(piece), std::nullopt);
  EXPECT_LT(reader.memory_size(), 100U);
}

TEST(GrpcFraming, KnowsItsContentTypes) {
  for (const char* type : {"application/grpc", "application/grpc+proto", "Application/GRPC;a=b"})
    EXPECT_TRUE(is_content_type(type)) << type;
  for (const char* type : {"", "application/grpc-web", "application/json"})
    EXPECT_FALSE(is_content_type(type)) << type;
}

TEST(GrpcFields, AreReadByNumberAndTheLastCounts) {
  const std::string written = FieldWriter().add(1, 150).add(2, "a").add(300, UINT64_MAX).add(2, "bc").message;
  EXPECT_TRUE(written.starts_with("\x08\x96\x01\x12\x01"));
  const std::string message = "\x2d####\x31########" + written;  // Fields 5 and 6, of 32 and 64 bits.
  EXPECT_TRUE(FieldReader(message).is_well_formed());
  EXPECT_EQ(integer_field(message, 300), UINT64_MAX);
  EXPECT_EQ(integer_field(message, 2), 0U);
  EXPECT_EQ(bytes_field(message, 2), "bc");
  EXPECT_THAT(repeated_field(message, 2), ElementsAre("a", "bc"));
}

TEST(GrpcFields, RefuseWhatIsMalformed) {
  for (const std::string& message :
       {"\x08"s, "\x08\x80"s, "\x0a\x02z"s, "\x0d###"s, "\0\0"s, "\x0b\x0c"s, "\x0f"s,
        "\x08" + std::string(10, '\x80') + '\x01', "\x88\x80\x80\x80\x80\x01\x01"s}) {
    EXPECT_FALSE(FieldReader(message).is_well_formed()) << testing::PrintToString(message);
  }
}

TEST(GrpcStatus, AMessageIsPercentEncodedAndBack) {
  Headers fields;
  add_status(fields, Code::kNotFound, "100%\r\né");
  EXPECT_EQ(fields.lines(), "grpc-status: 5\r\ngrpc-message: 100%25%0D%0A%C3%A9\r\n");
  EXPECT_EQ(describe_status("5", fields.find(kMessageField)), "grpc-status 5 (NOT_FOUND) '100%\r\né'");
  EXPECT_EQ(describe_status("17", std::nullopt), "grpc-status 17");
}

TEST(GrpcStatus, ATimeoutIsDigitsAndAUnit) {
  EXPECT_EQ(parse_timeout("2M"), 2min);
  EXPECT_EQ(parse_timeout("250m"), 250ms);
  EXPECT_EQ(parse_timeout("99999999H"), 365 * 24h);
  for (const char* text : {"", "5", "S", "5s", "-5S", "123456789n"})
    EXPECT_EQ(parse_timeout(text), std::nullopt) << text;
}

}  // namespace
}  // namespace hello::http::grpc
