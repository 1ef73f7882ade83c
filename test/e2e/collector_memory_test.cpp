#include <atomic>
#include <future>
#include <list>

#include "base/units.hpp"
#include "support/hand_client.hpp"
#include "support/notifications.hpp"

namespace hello::e2e {
namespace {

using testing::AnyOf;
using testing::HasSubstr;

std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) all += text;
  return all;
}

/// `before`, a number, `after`, for each number up to `count`.
std::string numbered(const std::string& before, const std::string& after, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all.append(before).append(std::to_string(i)).append(after);
  return all;
}

std::string json_notification(const std::string& event) {
  return R"({"ietf-https-notif:notification":{"eventTime":")" + kEventTime + R"(","m:e":)" + event + "}}";
}

std::string xml(const std::string& event) {
  return R"(<notification xmlns="urn:ietf:params:xml:ns:netconf:notification:1.0"><eventTime>)" + kEventTime +
         "</eventTime>" + event + "</notification>";
}

/// `pair` is one encoded key and value of the event.
std::string cbor(const std::string& pair) {
  std::string body = notification(1, "cbor");
  return body.substr(0, body.find("alarm") + 5) + "\xa1" + pair;
}

std::string gzipped(const std::string& text) {
  return run({"gzip", "--fast"}, text).out;
}

struct Shape {
  std::string name;
  std::string encoding;
  std::string (*make)();
};

void PrintTo(const Shape& shape, std::ostream* stream) {
  *stream << shape.name;
}

/// Each takes many times its size to read.
const Shape kCostlyShapes[] = {
    {"json_numbers", "json",
     [] { return json_notification(R"({"a":[)" + repeated("1,", 4'000'000) + "1]}"); }},
    {"json_line_breaks", "json", [] { return "[" + std::string(4 * kMiB, '\n') + "x"; }},
    {"json_latin1", "json;charset=latin1",
     [] { return json_notification(R"({"a":")" + std::string(15 * kMiB, '\xe9') + "\"}"); }},
    {"xml_names", "xml", [] { return xml("<e>" + numbered("<a", "/>", 900'000) + "</e>"); }},
    {"xml_attributes", "xml", [] { return xml("<e" + numbered(" a", "=''", 900'000) + "/>"); }},
    {"xml_modules", "xml",
     [] {
       return xml("<e xmlns:p='" + std::string(100, '"') + "'>" + numbered("<p:a", "/>", 150'000) + "</e>");
     }},
    {"xml_gzipped", "xml", [] { return gzipped(xml("<e>" + repeated("<a/>", 900'000) + "</e>")); }},
    {"cbor_booleans", "cbor", [] { return cbor("\x61z\x9f" + std::string(15 * kMiB, '\xf4') + "\xff"); }},
    {"cbor_controls", "cbor",
     [] { return cbor("\x61z\x7a\x00\xf0\x00\x00"s + std::string(15 * kMiB, '\x01')); }},
};

class CostlyNotification : public testing::TestWithParam<Shape> {};
INSTANTIATE_TEST_SUITE_P(, CostlyNotification, testing::ValuesIn(kCostlyShapes),
                         [](const auto& test) { return test.param.name; });

TEST_P(CostlyNotification, IsRefusedWithinTheBudget) {
  const TempFolder files;
  HelloServer server({"--max_buffered_size=64MiB", "--sink=file:" + files.path("events")});
  const double at_rest = memory_mib(server.process(), "VmRSS");
  const std::string body = GetParam().make();
  const Arguments coding{body.starts_with("\x1f\x8b") ? "-HContent-Encoding: gzip" : "-HA: b"};
  const auto post = [&] { return relay(server, body, GetParam().encoding, coding); };

  const CurlResponse alone = post();
  EXPECT_EQ(alone.status, 413);
  EXPECT_THAT(alone.body, HasSubstr("--max_buffered_size"));
  std::list<std::future<CurlResponse>> crowd;
  for (int i = 0; i < 4; ++i) crowd.push_back(std::async(std::launch::async, post));
  for (auto& answer : crowd) EXPECT_THAT(answer.get().status, AnyOf(413, 503));

  EXPECT_LT(memory_mib(server.process(), "VmHWM"), at_rest + 64 + 2 * 10);
  EXPECT_TRUE(eventually([&] { return memory_mib(server.process(), "VmRSS") < at_rest + 16; }));
  EXPECT_TRUE(eventually([&] { return server.metric("hello_buffered_bytes") < 1e6; }));
  EXPECT_EQ(relay(server, notification(1)).status, 204);
}

TEST(LargeNotification, OfOrdinaryDataFitsTheDefaults) {
  const TempFolder files;
  HelloServer server({"--sink=file:" + files.path("events")});
  const std::string json_entry = R"(","oper-status":"up","in-octets":"123456789012"},)"
                                 "\n";
  const std::string xml_entry =
      "</name><oper-status>up</oper-status><in-octets>123456789012</in-octets></interface>\n";
  EXPECT_EQ(relay(server, json_notification(R"({"interface":[)" +
                                            numbered(R"({"name":"eth)", json_entry, 230'000) + "{}]}"))
                .status,
            204);
  EXPECT_EQ(
      relay(server, xml("<e>" + numbered("<interface><name>eth", xml_entry, 145'000) + "</e>"), "xml").status,
      204);
}

// The memory for decoding is reserved only while decoding lasts. So if a server with one event loop shows it
// to a new connection, then that loop is not the one decoding.
TEST(LargeNotification, LeavesTheEventLoopToOthers) {
  for (const std::string encoding : {"xml", "json"}) {
    HelloServer server({"--num_threads=1"});
    // The comment leaves the XML to expat, which needs memory for each name.
    const std::string body = encoding == "xml"
                                 ? xml("<e><!---->" + numbered("<a", "/>", 200'000) + "</e>")
                                 : json_notification(R"({"a":[)" + repeated("1,", 1'000'000) + "1]}");
    std::atomic<bool> is_done = false;
    auto publisher = std::async(std::launch::async, [&] {
      while (!is_done) EXPECT_EQ(relay(server, body, encoding).status, 204);
    });
    const auto is_decoding = [&] { return server.metric("hello_buffered_bytes") > 12 * kMiB; };
    EXPECT_NO_THROW(EXPECT_TRUE(eventually(is_decoding)) << encoding);
    is_done = true;
    publisher.get();
  }
}

TEST(LargeNotification, WaitsWhileOthersHoldTheBudget) {
  HelloServer server({"--max_buffered_size=64MiB"});
  const std::string body = json_notification(R"({"a":[)" + repeated("1,", 500'000) + "1]}");
  std::list<HandClient> holders;
  for (int i = 0; i < 3; ++i) {
    HandClient& client = holders.emplace_back(server, kHttp1);
    client.socket.send(client.header("POST", "/", 16 * kMiB) + std::string(15 * kMiB, 'x'));
  }
  ASSERT_TRUE(eventually([&] { return server.metric("hello_buffered_bytes") >= 48 * kMiB; }));
  const CurlResponse deferred = relay(server, body);
  EXPECT_EQ(deferred.status, 503);
  EXPECT_THAT(deferred.header, HasSubstr("retry-after"));
  holders.clear();
  EXPECT_TRUE(eventually([&] { return relay(server, body).status == 204; }));
}

}  // namespace
}  // namespace hello::e2e
