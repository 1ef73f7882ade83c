#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <filesystem>
#include <regex>

#include "base/descriptor.hpp"
#include "base/files.hpp"
#include "support/notifications.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string big_endian(std::size_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

std::string datagram(std::uint32_t id, const std::string& payload, char first = 0x21,
                     const std::string& options = "") {
  const std::size_t header_size = 12 + options.size();
  return first + big_endian(header_size, 1) + big_endian(header_size + payload.size(), 2) + big_endian(7, 4) +
         big_endian(id, 4) + options + payload;
}

std::vector<std::string> segments(std::uint32_t id, const std::string& body, std::size_t size) {
  std::vector<std::string> all;
  for (std::size_t at = 0; at < body.size(); at += size) {
    const std::size_t field = all.size() << 1 | (at + size >= body.size() ? 1U : 0U);
    all.push_back(datagram(id, body.substr(at, size), 0x21, "\1\4" + big_endian(field, 2)));
  }
  return all;
}

std::string push_update(int subscription) {
  return fmt::format(R"({{"ietf-notification:notification":{{"eventTime":"{}",)"
                     R"("ietf-yang-push:push-update":{{"id":{},"datastore-contents":{{}}}}}}}})",
                     kEventTime, subscription);
}

/// A socket with a source port of its own, on a loopback address.
class Device {
 public:
  explicit Device(double port, const char* own_address = "127.0.0.1") {
    sockaddr_in address{AF_INET, 0, {inet_addr(own_address)}};
    EXPECT_EQ(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    address = {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(::connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  }
  explicit Device(const HelloServer& server) : Device(server.metric("hello_udp_port")) {}

  void send(const std::string& bytes) const {
    EXPECT_EQ(::send(socket_.get(), bytes.data(), bytes.size(), 0), std::ssize(bytes));
  }

 private:
  Descriptor socket_{::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
};

double datagrams(const HelloServer& server, const std::string& outcome) {
  return server.metric("hello_udp_datagrams_total{outcome=\"" + outcome + "\"}");
}

bool reaches(const HelloServer& server, const std::string& outcome, double count) {
  return eventually([&] { return datagrams(server, outcome) == count; });
}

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
  device.send(datagram(1, ""));
  device.send(datagram(2, R"({"a\nforged\u001b[2J":{}})"));
  device.send(datagram(3, notification(9, "cbor"), 0x23));
  device.send(datagram(4, notification(9), 0x31));
  device.send(datagram(5, notification(9), 0x21, "\2\2"));
  device.send(datagram(6, notification(9, "json", std::string(1000, 'x'))));
  for (const auto& segment : segments(7, notification(9, "json", std::string(1000, 'x')), 400))
    device.send(segment);
  device.send(segments(8, notification(9), 50).at(1));
  device.send(datagram(9, notification(2)));

  const std::string log = server.stop().err;
  EXPECT_THAT(stored_ids(read_file(path_)), ElementsAre(1, 2));
  EXPECT_THAT(log, HasSubstr("2 accepted, 2 invalid, 4 too_large, 3 unsupported, 1 forbidden, 2 malformed, "
                             "1 incomplete. Messages: 1 incomplete, 0 missed."));
  for (const char* cause :
       {"127.0.0.2: forbidden", "127.0.0.1: invalid", "not UDP-Notif", "leaves out cbor",
        "private media type 1", "option 2", "--max_body_size", "message 8 of publisher 7"})
    EXPECT_THAT(log, HasSubstr(cause));
  EXPECT_THAT(log, AllOf(HasSubstr("forged"), Not(HasSubstr("\nforged")), Not(HasSubstr("\x1b"))));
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

TEST_F(UdpNotif, CountsWhatAFailingSinkLoses) {
  HelloServer server(flags_, kHttp1, {"prlimit", "--fsize=8000"});
  const Device device(server);
  device.send(datagram(0, notification(1)));
  ASSERT_TRUE(reaches(server, "accepted", 1));
  for (const auto& segment : segments(1, notification(2, "json", std::string(9000, 'x')), 5000))
    device.send(segment);
  ASSERT_TRUE(reaches(server, "unavailable", 2));
  EXPECT_EQ(server.metric(R"(hello_notifications_total{encoding="json",outcome="unavailable"})"), 1);
  EXPECT_THAT(server.stop().err, AllOf(HasSubstr("127.0.0.1: unavailable"), Not(HasSubstr("send it again"))));
  EXPECT_THAT(stored_ids(read_file(path_)), ElementsAre(1));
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
