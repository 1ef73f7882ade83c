#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <regex>
#include <tuple>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/udp_device.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// From the totals that the server logs last.
std::size_t total(const std::string& log, const std::string& outcome) {
  const std::string totals = log.substr(log.find("UDP-Notif datagrams:"));
  std::smatch match;
  return std::regex_search(totals, match, std::regex("(\\d+) " + outcome)) ? std::stoul(match[1]) : 0;
}

void freeze(HelloServer& server) {
  server.process().signal(SIGSTOP);
  ASSERT_TRUE(eventually([&] {
    return std::ranges::all_of(
        std::filesystem::directory_iterator(fmt::format("/proc/{}/task", server.process().pid())),
        [](const auto& task) { return read_file(task.path() / "stat").find(") T ") != std::string::npos; });
  }));
}

class UdpNotif : public testing::Test {
 protected:
  TempFolder files_;
  std::string path_ = files_.path("records");
  Arguments flags_ = {"--udp_port=0", "--sink=file:" + path_};
};

TEST_F(UdpNotif, StoresEveryEncodingAndSegmentsInAnyOrder) {
  HelloServer server(flags_);
  const Device device(server);
  const Device other_port(server);
  device.send(datagram(0, notification(1)));
  device.send(datagram(1, notification(2, "xml"), 0x22));
  device.send(datagram(2, notification(3, "cbor"), 0x23));
  device.send(datagram(3, notification(4), 0x01));

  // Large enough for the background thread. The second has the same id, and the first comes backwards.
  const std::string text(270'000, 'x');
  const auto first = segments(4, notification(5, "json", text), 1400);
  const auto second = segments(4, notification(6, "json", text), 1400);
  for (std::size_t i = 0; i < first.size(); ++i) {
    device.send(first[first.size() - 1 - i]);
    other_port.send(second[i]);
    if (i % 40 != 0) continue;
    // Waiting for the repeat to be counted keeps the sender within the smallest receive buffer.
    other_port.send(second[i]);
    ASSERT_TRUE(reaches(server, "duplicate", static_cast<double>(i) / 40 + 1));
  }
  ASSERT_TRUE(reaches(server, "accepted", 4 + 2 * static_cast<double>(first.size())));
  EXPECT_EQ(server.metric(R"(hello_notifications_total{encoding="json",outcome="accepted"})"), 4);

  const auto records = parse_records(read_file(path_));
  ASSERT_EQ(records.size(), 6);
  for (const auto& record : records) {
    EXPECT_EQ(record.at("transport"), "udp");
    EXPECT_EQ(record.at("peer"), "127.0.0.1");
  }
  EXPECT_EQ(records[1].at("encoding"), "xml");
  EXPECT_EQ(records[2].at("encoding"), "cbor");
  EXPECT_TRUE(records[4].at("payload") == nlohmann::json::parse(notification(5, "json", text)));
  EXPECT_TRUE(records[5].at("payload") == nlohmann::json::parse(notification(6, "json", text)));
  EXPECT_THAT(server.stop().err, HasSubstr("0 incomplete, 0 missed"));
}

TEST_F(UdpNotif, CountsAndLogsEachRefusalByItsCause) {
  HelloServer server(flags_ +
                     Arguments{"--encodings=json", "--max_body_size=1000", "--udp_allow=127.0.0.0/31"});
  const Device device(server);
  Device(server.metric("hello_udp_port"), "127.0.0.2").send(datagram(0, notification(9)));
  device.send("");
  device.send("<14>Feb  1 12:00:00 router link down");
  device.send(datagram(0, notification(1)));
  device.send(datagram(1, notification(9, "cbor"), 0x23));
  device.send(datagram(2, notification(9, "cbor"), 0x23));
  device.send(datagram(3, notification(9, "cbor"), 0x23));
  device.send(datagram(4, notification(3)));
  device.send(datagram(5, notification(4)));
  device.send(datagram(6, notification(9, "json", std::string(1000, 'x'))));
  for (const auto& segment : segments(7, notification(9, "json", std::string(1000, 'x')), 400))
    device.send(segment);
  device.send(segments(8, notification(9), 50).at(1));
  device.send(datagram(9, notification(2)));

  const std::string log = server.stop().err;
  EXPECT_THAT(stored_ids(read_file(path_)), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(log, HasSubstr("4 accepted, 4 too_large, 3 unsupported, 1 forbidden, 2 malformed, "
                             "1 incomplete. Messages: 1 incomplete, 0 missed."));
  for (const char* cause : {"127.0.0.2: forbidden", "not UDP-Notif", "leaves out cbor", "--max_body_size",
                            "message 8 of publisher 7"})
    EXPECT_THAT(log, HasSubstr(cause));
}

TEST_F(UdpNotif, StoresWhatIsWrongAndSaysWhy) {
  using nlohmann::json;
  const std::string no_zone =
      R"({"ietf-notification:notification":{"eventTime":"2024-02-01T12:00:00","ietf-yang-push:push-update":{"id":3}}})";
  const std::vector<std::pair<std::string, std::string>> sent_and_causes = {
      {datagram(0, R"({"a\nforged\u001b[2J:changed":{"by":1}})"), "not a known envelope"},
      {datagram(1, no_zone), "RFC 3339"},
      {datagram(2, "<changed xmlns='urn:x:m'><by>1</by></changed>", 0x22), "not a known envelope"},
      {datagram(3, "[1.10]"), "not an object"},
      {datagram(4, "{\"cut\xff"), "malformed JSON"},
      {datagram(5, ""), "empty"},
      {datagram(6, "\xff", 0x23), "CBOR"},
      {datagram(7, "{}", 0x31), "private media type 1"},
      {datagram(8, "{}", 0x21, "\2\2"), "option 2"}};
  HelloServer server(flags_);
  const Device device(server);
  for (const auto& [sent, cause] : sent_and_causes) device.send(sent);
  ASSERT_TRUE(reaches(server, "marked", 9));
  const auto records = parse_records(read_file(path_));
  ASSERT_EQ(records.size(), 9);
  for (std::size_t id = 0; id < records.size(); ++id) {
    const auto& [sent, cause] = sent_and_causes[id];
    EXPECT_THAT(records[id].at("invalid").get<std::string>(), HasSubstr(cause));
    EXPECT_EQ(records[id].at("publisher_id"), 7);
    EXPECT_EQ(records[id].at("message_id"), id);
    EXPECT_EQ(records[id].at("payload").is_null(), id >= 4) << id;
    if (id >= 4) {
      EXPECT_EQ(records[id].at("raw"), to_base64(sent.substr(static_cast<std::size_t>(sent[1]))));
    }
  }
  EXPECT_EQ(records[0].at("event"), "changed");
  EXPECT_EQ(records[1].at("subscription_id"), 3);
  EXPECT_EQ(records[1].at("payload"), json::parse(no_zone));
  EXPECT_FALSE(records[1].contains("event_time"));
  EXPECT_EQ(records[2].at("payload"), json::parse(R"({"m:changed":{"by":"1"}})"));
  EXPECT_EQ(records[7].at("encoding"), "other");
  EXPECT_EQ(server.metric(R"(hello_notifications_total{encoding="other",outcome="marked"})"), 1);
  EXPECT_EQ(relay(server, no_zone).status, 400);
  EXPECT_THAT(server.stop().err, AllOf(HasSubstr("127.0.0.1: marked"), HasSubstr("forged"),
                                       Not(HasSubstr("\nforged")), Not(HasSubstr("\x1b"))));
}

TEST_F(UdpNotif, TakesSeveralMessagesInADatagramAndKeepsADevicesOrder) {
  HelloServer server(flags_);
  const Device device(server);
  // The first is large enough for the background thread.
  device.send(datagram(0, notification(0, "xml", std::string(60'000, 'x')), 0x22) +
              datagram(1, notification(1)) + datagram(2, notification(2)) + "what follows is no message");
  ASSERT_TRUE(reaches(server, "accepted", 3));
  EXPECT_EQ(datagrams(server, "malformed"), 1);
  const auto records = parse_records(read_file(path_));
  for (std::size_t id = 0; id < 3; ++id) EXPECT_EQ(records.at(id).at("message_id"), id);
}

TEST_F(UdpNotif, ShowsWhichDeviceIsInTrouble) {
  HelloServer server(flags_);
  const Device healthy(server, "127.0.0.2");
  const Device troubled(server, "127.0.0.3");
  for (const std::uint32_t id : {0, 1}) healthy.send(datagram(id, push_update(1)));
  for (const std::uint32_t id : {0, 1, 4}) troubled.send(datagram(id, push_update(1)));
  troubled.send(datagram(5, "{"));
  relay(server, "{");
  const auto figure = [&](const std::string& name, int host) {
    return server.metric(fmt::format(R"(hello_device_{}{{peer="127.0.0.{}"}})", name, host));
  };
  ASSERT_TRUE(reaches(server, "marked", 1));
  ASSERT_TRUE(eventually([&] { return figure("missed_total", 3) == 2; }));
  for (const auto& [host, notifications, invalid] : {std::tuple(1, 1, 1), {2, 2, 0}, {3, 4, 1}}) {
    EXPECT_EQ(figure("notifications_total", host), notifications);
    EXPECT_EQ(figure("invalid_total", host), invalid);
    EXPECT_NEAR(figure("last_heard_timestamp_seconds", host), static_cast<double>(std::time(nullptr)), 100);
  }
  EXPECT_EQ(figure("missed_total", 2), 0);
}

TEST_F(UdpNotif, ATelemetryMessageDescribesItsSubscriptionOnceAnnounced) {
  using nlohmann::json;
  HelloServer server(flags_ + Arguments{"--record_format=telemetry_message"});
  const Device device(server);
  const auto state = [](const std::string& event, const std::string& members) {
    return datagram(
        0, R"({"ietf-subscribed-notifications:subscription-)" + event + R"(":{"id":1)" + members + "}}");
  };
  const std::string update = datagram(0, push_update(1));
  device.send(update);
  device.send(state(
      "started",
      R"(,"ietf-yang-push:datastore-xpath-filter":"/a:b[c=\"d\"]","ietf-yang-push:periodic":{"period":600})"));
  device.send(update);
  device.send(datagram(0, push_update(2)));
  ASSERT_TRUE(reaches(server, "accepted", 4));
  Device(server, "127.0.0.2").send(update);
  ASSERT_TRUE(reaches(server, "accepted", 5));
  device.send(datagram(
      0,
      "<subscription-modified xmlns='urn:ietf:params:xml:ns:yang:ietf-subscribed-notifications'><id>1</id>"
      "<on-change "
      "xmlns='urn:ietf:params:xml:ns:yang:ietf-yang-push'><dampening-period>5</dampening-period></"
      "on-change></subscription-modified>",
      0x22));
  for (const std::string& next : {update, state("terminated", ""), update}) device.send(next);
  server.stop();

  std::vector<json> subscriptions;
  const auto records = parse_records(read_file(path_));
  subscriptions.reserve(records.size());
  for (const json& record : records) {
    subscriptions.push_back(record.at("ietf-telemetry-message:message")
                                .at("telemetry-message-metadata")
                                .at("ietf-yang-push-telemetry-message:yang-push-subscription"));
  }
  const json bare = {{"id", 1}};
  const json periodic = json::parse(R"({"id":1,"xpath-filter":"/a:b[c=\"d\"]","periodic":{"period":600}})");
  const json on_change = json::parse(R"({"id":1,"on-change":{"dampening-period":5}})");
  EXPECT_EQ(
      json(subscriptions),
      json::array({bare, periodic, periodic, {{"id", 2}}, bare, on_change, on_change, on_change, bare}));
  EXPECT_THAT(records.at(0).dump(), HasSubstr(R"({"name":"publisher_id","number-value":"7"})"));
}

TEST_F(UdpNotif, CountsGapsInEachSubscriptionButNotRepeatsOrRestarts) {
  HelloServer server({"--udp_port=0"});
  const Device device(server);
  for (const auto& [subscription, id] : std::vector<std::pair<int, std::uint32_t>>{{1, 5},
                                                                                   {2, 900},
                                                                                   {1, 6},
                                                                                   {2, 902},
                                                                                   {2, 901},
                                                                                   {1, 7},
                                                                                   {1, 8},
                                                                                   {1, 5},
                                                                                   {1, 6},
                                                                                   {1, 9},
                                                                                   {2, 906},
                                                                                   {2, 0},
                                                                                   {2, 1}})
    device.send(datagram(id, push_update(subscription)));
  ASSERT_TRUE(eventually([&] { return server.metric("hello_notifications_missed_total") == 3; }));
  EXPECT_THAT(server.stop().err, AllOf(HasSubstr("127.0.0.1: missed"), HasSubstr(" 3 missed.")));
}

TEST_F(UdpNotif, CountsWhatTheKernelDropsAfterTheLastDatagramThatIsRead) {
  const std::string junk(60'000, 'x');
  constexpr int kSent = 1300;  // More than the largest receive buffer holds.
  HelloServer server(flags_);
  const Device device(server);
  freeze(server);
  for (int i = 0; i < kSent; ++i) device.send(junk);
  server.process().signal(SIGCONT);
  EXPECT_TRUE(
      eventually([&] { return datagrams(server, "dropped") + datagrams(server, "malformed") == kSent; }));
  EXPECT_GT(datagrams(server, "dropped"), 0);
  const std::string log = server.stop().err;
  EXPECT_THAT(log, AllOf(HasSubstr("kernel has dropped"), HasSubstr("left out of the log")));
  EXPECT_LT(std::ranges::count(log, '\n'), 20);
}

TEST_F(UdpNotif, ShutdownStoresOrCountsAllThatWasSent) {
  for (const std::string timeout : {"60s", "0s"}) {
    std::filesystem::remove(path_);
    HelloServer server(flags_ + Arguments{"--drain_timeout=" + timeout});
    const Device device(server);
    freeze(server);
    for (std::uint32_t id = 0; id < 2000; ++id) device.send(datagram(id, notification(id)));
    const Outcome outcome = server.stop();
    EXPECT_EQ(outcome.status, 0);
    const std::size_t accepted = total(outcome.err, "accepted");
    const std::size_t unavailable = total(outcome.err, "unavailable");
    EXPECT_EQ(accepted + unavailable + total(outcome.err, "dropped"), 2000) << outcome;
    if (timeout == "0s") continue;
    EXPECT_EQ(unavailable, 0);
    EXPECT_EQ(stored_ids(read_file(path_)).size(), accepted);
  }
}

TEST_F(UdpNotif, WaitsOutAFailingSinkAndCountsWhatIsLeftAtTheEnd) {
  HelloServer server(flags_ + Arguments{"--drain_timeout=1s"}, kHttp1, {"prlimit", "--fsize=8000:unlimited"});
  const Device device(server);
  const auto limit_file_to = [&](const std::string& size) {
    ASSERT_EQ(
        run({"prlimit", fmt::format("--pid={}", server.process().pid()), "--fsize=" + size + ":"}).status, 0);
  };
  const std::string large(9000, 'x');
  device.send(datagram(0, notification(1, "json", large)));
  ASSERT_TRUE(eventually([&] { return server.curl("/healthz").status == 503; }));
  EXPECT_EQ(relay(server, notification(9)).status, 503);
  device.send(datagram(1, notification(2)));
  limit_file_to("16000");
  ASSERT_TRUE(reaches(server, "accepted", 2));
  EXPECT_EQ(server.curl("/healthz").status, 200);

  device.send(datagram(2, notification(3, "json", large)));
  const std::string log = server.stop().err;
  EXPECT_THAT(log, AllOf(HasSubstr("2 accepted, 1 unavailable"), HasSubstr("127.0.0.1: unavailable")));
  EXPECT_THAT(stored_ids(read_file(path_)), ElementsAre(1, 2));
}

TEST_F(UdpNotif, MistakesInTheFlagsAreNamed) {
  const std::string passwords = files_.write("passwords", "");
  const Arguments certificates = {"--tls_cert=" + certificate("server.pem"),
                                  "--tls_key=" + certificate("server.key"),
                                  "--tls_client_ca=" + certificate("ca.pem")};
  for (const auto& [flags, cause] : std::vector<std::pair<Arguments, std::string>>{
           {{"--udp_port=0", "--auth_file=" + passwords}, "--udp_allow"},
           {certificates + Arguments{"--udp_port=0"}, "--udp_allow"},
           {{"--udp_port=0", "--udp_allow="}, "--udp_allow"},
           {{"--udp_port=0", "--udp_allow=127.0.0.1/8"}, "127.0.0.0"},
           {{"--udp_allow=::1"}, "needs --udp_port"},
           {{"--udp_port="}, "--udp_port"},
           {{"--udp_port=65536"}, "--udp_port"}}) {
    const Outcome outcome = run(Arguments{hello_program(), "--port=0"} + flags);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
  EXPECT_THAT(HelloServer(certificates + Arguments{"--udp_port=0", "--udp_allow=127.0.0.1"}).stop().err,
              HasSubstr("Listening for UDP-Notif on 127.0.0.1:"));

  const HelloServer first({"--udp_port=0"});
  const Outcome second =
      run({hello_program(), "--port=0", fmt::format("--udp_port={:.0f}", first.metric("hello_udp_port"))});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("another --udp_port"));
}

TEST(CollectorLog, NamesThePeerAndCauseOfEachKindOfRefusalOnce) {
  HelloServer server({"--max_body_size=1000", "--path_prefix=/in"});
  const auto post = [&](const std::string& body, const std::string& type = "json") {
    return server.curl("/in/relay-notification", {"-H", "Content-Type: application/" + type}, body).status;
  };
  for (int i = 0; i < 3; ++i) EXPECT_EQ(post(R"({"a\nforged":{}})"), 400);
  EXPECT_EQ(post(std::string(1001, ' ')), 413);
  EXPECT_EQ(post("x", "pdf"), 415);
  EXPECT_EQ(relay(server, notification(1)).status, 404);
  EXPECT_EQ(server.curl("/elsewhere").status, 404);
  const std::string log = server.stop().err;
  for (const char* line : {"400: [^\n]*a.nforged", "413: [^\n]*--max_body_size", "415: [^\n]*pdf",
                           "404: [^\n]*/relay-notification"})
    EXPECT_THAT(log, testing::ContainsRegex("https-notif from 127.0.0.1: "s + line));
  EXPECT_THAT(log, AllOf(HasSubstr("left out of the log: 2."), Not(HasSubstr("elsewhere"))));
}

}  // namespace
}  // namespace hello::e2e
