#include "decoding.hpp"
#include "notif/envelope.hpp"

namespace hello::notif::testing {
namespace {

using namespace std::literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;

TEST(Json, TakesEveryEnvelope) {
  for (std::string body : {
           R"({"ietf-https-notif:notification":{"eventTime":"T","m:e":{}}})",
           R"({"ietf-https-notif:notification":{"e":{"eventTime":"x"},"eventTime":" T ","@e":{}}})",
           R"({"ietf-restconf:notification":{"eventTime":"T","m:\u0065":{}}})",
           R"({"ietf-notification:notification":{"eventTime":"T","ietf-notification-sequencing:sysName":"r",
               "ietf-notification:sequenceNumber":0,"m:e":{}}})",
           R"({"ietf-yp-notification:notification":{"event-time":"T","m:e":{}}})",
           R"({"ietf-yp-notification:envelope":{"contents":{"m:e":{}},"event-time":"T","v:extra":{}}})",
           R"({"ietf-yp-notification:envelope":{"event-time":"T","hostname":"r","sequence-number":1,
               "notification-contents":{"m:e":{}}}})",
       }) {
    body.replace(body.rfind('T'), 1, kTime);
    const Notification notification = decoded(body, kJson);
    EXPECT_EQ(notification.event_time, kTime) << body;
    EXPECT_EQ(notification.event, "e") << body;
  }
  EXPECT_EQ(decoded(json_with(R"("m:hostname":{})"), kJson).event, "hostname");
}

TEST(Json, RefusalsNameTheCause) {
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {"", "the body is empty"},
      {" ", "unexpected end of input"},
      {"\xef\xbb\xbf", "unexpected end of input"},
      {"[]", "not an object"},
      {"{}", "no envelope"},
      {R"({"m:e":{}})", "\"m:e\" is not a known envelope"},
      {R"({"ietf-https-notif:notification":[]})", "must hold named members"},
      {R"({"ietf-https-notif:notification":{"m:e":{}}})", "has no eventTime"},
      {R"({"ietf-https-notif:notification":{"eventTime":1}})", "eventTime must be text"},
      {R"({"ietf-https-notif:notification":{"eventTime":{}}})", "eventTime must be text"},
      {R"({"ietf-https-notif:notification":{"eventTime":"a\nb"}})", R"("a\nb" is not an RFC 3339 time)"},
      {R"({"ietf-yp-notification:envelope":{"eventTime":"x"}})", "calls its time event-time"},
      {json_with(R"("sysName":"r")"), "has no event"},
      {json_with(R"("m:a":{},"m:b":{})"), R"(one event, but "m:b" follows "m:a")"},
      {json_with(R"("m:a":[{},{}])"), "not a value or a list"},
      {json_with(R"("m:":{})"), "has no name"},
      {json_with(R"("eventTime":"x")"), "a second eventTime"},
      {json_with(R"("e":{}},"x":{)"), "a body holds one notification"},
      {json_with(R"("e":{"a":tru})"), "malformed JSON: invalid literal"},
      {json_with("\"e\":{\"a\":\"\xff\"}"), "UTF-8"},
      {json_with(R"("e":{"a":1e999})"), "number overflow"},
      {json_with(R"("e":{})") + "x", "malformed JSON"},
      {json_with(R"("e":{})") + "\0x"s, "NUL"},
      {"\x1f\x8b\x08", "Content-Encoding: gzip"},
  };
  for (const auto& [body, cause] : cases) EXPECT_THAT(refusal(body, kJson), HasSubstr(cause)) << body;
  EXPECT_THAT(refusal(json_with("\r\n\"é\":{]"), kJson), EndsWith("at line 2, column 6"));
}

TEST(Json, PayloadIsOnlyMinified) {
  const std::string numbers = R"("e":{"a":[1.10,1E2,-0,123456789012345678901234567890],"b":" x\/\u00e9 "})";
  EXPECT_EQ(decoded("\xef\xbb\xbf\r\n" + json_with("\t" + numbers + " ") + "\r\n", kJson).payload,
            json_with(numbers));
}

TEST(Json, NestingIsLimited) {
  for (const std::string innermost : {"", "1"}) {
    const auto nested = [&](std::size_t levels) {
      return json_with(R"("e":{"a":)" + repeated("[", levels - 3) + innermost + repeated("]", levels - 3) +
                       "}");
    };
    EXPECT_EQ(refusal(nested(128), kJson), "accepted");
    EXPECT_THAT(refusal(nested(129), kJson), HasSubstr("limit of 128"));
    EXPECT_THAT(refusal(nested(100'000), kJson), HasSubstr("limit of 128"));
  }
}

TEST(EventTime, IsRfc3339) {
  for (const char* good : {"2024-02-29T23:59:60Z", "2025-03-04t07:33:37.990675414+00:00",
                           "1969-12-31T19:00:00-05:00", "1904-02-29T00:00:00z", "9999-12-31T23:59:59.9Z"}) {
    EXPECT_TRUE(is_event_time(good)) << good;
  }
  for (const char* bad : {"", "2024-02-01", "2024-02-01T12:00:00", "2023-02-29T00:00:00Z",
                          "1900-02-29T00:00:00Z", "2024-02-01T24:00:00Z", "2024-02-01T12:00:00.Z"}) {
    EXPECT_FALSE(is_event_time(bad)) << bad;
  }
}

}  // namespace
}  // namespace hello::notif::testing
