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
  EXPECT_EQ(decoder.record({received, "::1", Encoding::kJson}),
            start("json") + R"("event":"a\"\n","module":"m","payload":)" + json + "}");

  const std::string xml = xml_with("<e/>\n");
  decoder.decode(gzip(xml), kXml, true);
  EXPECT_EQ(decoder.record({received, "::1", Encoding::kXml}), start("xml") + R"("event":"e","payload":)" +
                                                                   json_with(R"("e":{})") + R"(,"raw":")" +
                                                                   to_base64(xml) + "\"}");
}

TEST(Record, NamesTheDeviceAndTheSubscriptionOnlyWhereKnown) {
  Decoder decoder({.wanted = {.payload = true}});
  const auto record = [&](const std::string& body, const ContentType& type) {
    decoder.decode(body, type);
    return std::string(
        decoder.record({.peer = "::1", .encoding = type.type.encoding, .udp = MessageIds{4, 5}}));
  };
  const auto members = ::testing::HasSubstr(
      R"("event":"push-update","module":"ietf-yang-push","hostname":"r1","sequence_number":7,"subscription_id":3,)");
  EXPECT_THAT(record(R"({"ietf-notifications:notification":{"event-time":")" + kTime +
                         R"(","sysName":"r1","sequenceNumber":7,"ietf-yang-push:push-update":{"id":3}}})",
                     kJson),
              members);
  EXPECT_THAT(record(xml_with("<hostname>r1</hostname><sequence-number>7</sequence-number><push-update "
                              "xmlns='urn:ietf:params:xml:ns:yang:ietf-yang-push'><id>3</id></push-update>"),
                     kXml),
              members);
  EXPECT_THAT(
      record("\xa1" + cbor_text("ietf-subscribed-notifications:subscription-started") + "\xa1" +
                 cbor_text("id") + "\x09",
             kCbor),
      ::testing::HasSubstr(
          R"("transport":"udp","publisher_id":4,"message_id":5,"encoding":"cbor","event":"subscription-started",)"
          R"("module":"ietf-subscribed-notifications","subscription_id":9,"payload")"));
  EXPECT_THAT(record(json_with(R"("m:port":[{"id":1,"down":{}}])"), kJson),
              ::testing::HasSubstr(R"("event":"port","module":"m","payload")"));
  for (const std::string list : {"[]", "[1]", "[[{}]]"}) {
    EXPECT_THAT(refusal(json_with(R"("m:port":)" + list), kJson), ::testing::HasSubstr("one entry"));
  }
}

TEST(Record, KeepsTheBodyWheneverItWasConverted) {
  const std::string body = json_with(R"("e":{"a":"é"})");
  for (const RecordFormat format : {RecordFormat::kHello, RecordFormat::kTelemetryMessage}) {
    Decoder decoder({.wanted = {.payload = true}, .record_format = format});
    decoder.decode(body, {{Encoding::kJson}, "ISO-8859-1"});
    EXPECT_THAT(decoder.record({.peer = "::1"}), ::testing::HasSubstr(to_base64(body)));
    decoder.decode(body, {{Encoding::kJson}, "utf-8"});
    EXPECT_THAT(decoder.record({.peer = "::1"}), ::testing::Not(::testing::HasSubstr("raw")));
  }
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
