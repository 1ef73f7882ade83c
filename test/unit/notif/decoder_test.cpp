#include <zlib.h>

#include "base/text.hpp"
#include "decoding.hpp"

namespace hello::notif::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string gzip(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string compressed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_out = static_cast<uInt>(compressed.size());
  deflate(&stream, Z_FINISH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

TEST(Record, IsFormat1) {
  Decoder decoder({.wanted = {.payload = true}});
  const WallTime received = parse_rfc3339("2025-01-02T03:04:05.000006Z").value();
  const auto start = [](const std::string& encoding) {
    return R"({"format":1,"received":"2025-01-02T03:04:05.000006Z","peer":"::1","encoding":")" + encoding +
           R"(","event_time":")" + kTime + "\",";
  };

  const std::string json = json_with(R"("m:a\"\n":{})");
  decoder.decode(json, kJson);
  EXPECT_EQ(decoder.record(received, "::1"), start("json") + R"("event":"a\"\n","payload":)" + json + "}");

  const std::string xml = xml_with("<e/>\n");
  decoder.decode(gzip(xml), kXml, true);
  EXPECT_EQ(decoder.record(received, "::1"), start("xml") + R"("event":"e","payload":)" +
                                                 json_with(R"("e":{})") + R"(,"raw":")" + to_base64(xml) +
                                                 "\"}");
}

TEST(Gzip, InflatesUpToTheLimit) {
  const std::string body = json_with(R"("e":{})") + std::string(300'000, ' ');
  Decoder decoder({.max_inflated_size = body.size()});
  const auto inflating = [&](const std::string& bytes) {
    return [&decoder, bytes] { decoder.decode(bytes, kJson, true); };
  };
  EXPECT_THAT(inflating(gzip(body + " ")), ThrowsMessage<Refusal>(HasSubstr("--max_body_size")));
  EXPECT_THAT(inflating(gzip(body).substr(0, 100)), ThrowsMessage<Refusal>(HasSubstr("cut short")));
  EXPECT_THAT(inflating(gzip(body) + "junk"), ThrowsMessage<Refusal>(HasSubstr("malformed gzip")));
  EXPECT_THAT(inflating(body), ThrowsMessage<Refusal>(HasSubstr("incorrect header check")));
  decoder.shrink();
  EXPECT_EQ(decoder.decode(gzip(body), kJson, true).event, "e");
  EXPECT_EQ(decoder.decode(gzip(body.substr(0, 9)) + gzip(body.substr(9)), kJson, true).event, "e");
}

}  // namespace
}  // namespace hello::notif::testing
