#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "simulated_peers.hpp"

namespace hello::http {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

AddressRotation rotation_over(std::initializer_list<const char*> addresses, bool spread = true) {
  std::vector<net::Endpoint> endpoints;
  for (const char* address : addresses) endpoints.push_back(net::resolve(address, 80).front());
  return {endpoints, spread, 0};
}

std::vector<std::size_t> next_four(AddressRotation& rotation, TimePoint time) {
  std::vector<std::size_t> chosen(4);
  for (std::size_t& index : chosen) index = rotation.first(time);
  return chosen;
}

TEST(AddressRotation, KeepsToTheFamilyThatAnswers) {
  AddressRotation rotation = rotation_over({"::1", "127.0.0.1", "127.0.0.2"});
  const TimePoint start(1h);
  EXPECT_THAT(next_four(rotation, start), ElementsAre(0, 0, 0, 0));
  rotation.note_failed(0, start, 1ms);
  EXPECT_EQ(rotation.after(0, start), 1U);
  rotation.note_answered(1);
  EXPECT_THAT(next_four(rotation, start + 1h), ElementsAre(2, 1, 2, 1));
}

TEST(AddressRotation, LeavesOutASilentAddressForLongerThanOneThatRefuses) {
  AddressRotation rotation = rotation_over({"127.0.0.1", "127.0.0.2", "127.0.0.3"});
  const TimePoint start(1h);
  rotation.note_failed(1, start, 1ms);
  rotation.note_failed(2, start, 4s);
  EXPECT_THAT(next_four(rotation, start + 999ms), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(next_four(rotation, start + 399s), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(next_four(rotation, start + 400s), ElementsAre(1, 2, 0, 1));
  rotation.note_failed(0, start, 1ms);
  EXPECT_EQ(rotation.after(0, start), 1U) << "when all have failed, each is tried";
  EXPECT_EQ(rotation.after(1, start), 2U);
}

TEST(AddressRotation, UnlessSpreadingStaysWithTheLastThatAnswered) {
  AddressRotation rotation = rotation_over({"127.0.0.1", "127.0.0.2"}, /*spread=*/false);
  rotation.note_answered(1);
  EXPECT_THAT(next_four(rotation, TimePoint(1h)), ElementsAre(1, 1, 1, 1));
}

TEST(ClientSettings, AnotherOriginKeepsOnlyWhatIsForAll) {
  const ClientSettings first{
      .url = parse_url("https://a.test/"),
      .tls = {.ca_file = "ca", .certificate_file = "cert", .server_name = "name", .key_passphrase = "word"},
      .proxy = parse_proxy("p.test:3128"),
      .unix_socket = "path",
      .connect_to = HostAndPort{"b.test", 1}};
  EXPECT_EQ(first.for_origin(parse_url("https://A.test:443/x")).destination().text(), "b.test:1");
  const ClientSettings other = first.for_origin(parse_url("https://a.test:444/"));
  EXPECT_EQ(other.destination().text(), "a.test:444");
  EXPECT_EQ(other.unix_socket + other.tls.certificate_file + other.tls.server_name, "");
  EXPECT_FALSE(other.tls.key_passphrase);
  EXPECT_EQ(other.tls.ca_file, "ca");
  EXPECT_TRUE(other.tunnels());
}

TEST(HostAndPort, EitherPartMayBeLeftOut) {
  const auto read = [](const char* text) { return parse_host_and_port(text, {"a", 443}).text(); };
  EXPECT_EQ(read("b:80"), "b:80");
  EXPECT_EQ(read(" b "), "b:443");
  EXPECT_EQ(read(":81"), "a:81");
  EXPECT_EQ(read("[::1]"), "[::1]:443");
  for (const char* bad : {"::1", "b:", "b:0", "b:x", "http://b"}) EXPECT_THROW(read(bad), UsageError) << bad;
}

/// A proxy on port 3128 whose bytes the test writes.
class ScriptedProxy : public testing::Test {
 protected:
  ScriptedProxy() {
    simulation_.listen(3128, [this](const net::IncomingConnection& incoming) {
      if (!proxy_.transport.is_open()) proxy_.transport.accept(incoming.accept(*loop_), nullptr);
    });
  }

  const RecordedCall& send(bool tunnels, ClientRequest request = {}) {
    Proxy proxy = parse_proxy("a:b@127.0.0.1:3128");
    proxy.always_tunnels = tunnels;
    client_.emplace(simulation_, ClientSettings{.timeout = 5s, .proxy = proxy});
    const RecordedCall& call = client_->send(std::move(request));
    simulation_.run_for(1ms);
    return call;
  }

  void answer_bytewise(std::string_view bytes) {
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      proxy_.write(bytes.substr(i, 1));
      simulation_.run_for(1ms);
    }
  }

  net::Simulation simulation_;
  std::unique_ptr<net::EventLoop> loop_ = simulation_.make_loop();
  RawPeer proxy_{*loop_};
  std::optional<SimulatedClient> client_;
};

TEST_F(ScriptedProxy, AGrantHasNoBodyAndTheTunnelNoCredentials) {
  const RecordedCall& call = send(/*tunnels=*/true);
  EXPECT_EQ(std::exchange(proxy_.received, ""),
            "CONNECT 127.0.0.1:80 HTTP/1.1\r\nHost: 127.0.0.1:80\r\nProxy-Authorization: Basic YTpi\r\n\r\n");
  answer_bytewise("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n");
  EXPECT_EQ(proxy_.received, "GET / HTTP/1.1\r\nHost: test\r\n\r\n");
  answer_bytewise("HTTP/1.1 204 No Content\r\n\r\n");
  EXPECT_EQ(call.status, 204);
}

TEST_F(ScriptedProxy, SilenceEndsAtTheTimeout) {
  const RecordedCall& call = send(/*tunnels=*/true);
  simulation_.run_for(5s);
  ASSERT_EQ(call.outcome(), "connect");
  EXPECT_THAT(call.failure->detail, HasSubstr("the proxy 127.0.0.1:3128 did not answer CONNECT in 5"));
}

TEST_F(ScriptedProxy, AnotherProtocolIsNamed) {
  const RecordedCall& call = send(/*tunnels=*/true);
  proxy_.write("SSH-2.0-server\r\n\r\n");
  simulation_.run_for(1ms);
  ASSERT_EQ(call.outcome(), "connect");
  EXPECT_THAT(call.failure->detail, HasSubstr("did not answer CONNECT in HTTP"));
}

TEST_F(ScriptedProxy, ARawRequestIsAddressedToItToo) {
  send(/*tunnels=*/false, {.raw_head = "GET /a HTTP/1.1\r\nHost: b\r\n\r\n"});
  EXPECT_EQ(proxy_.received,
            "GET http://127.0.0.1/a HTTP/1.1\r\nProxy-Authorization: Basic YTpi\r\nHost: b\r\n\r\n");
}

}  // namespace
}  // namespace hello::http
