#include "net/transport.hpp"

#include <gmock/gmock.h>

#include "base/random.hpp"
#include "net/listener.hpp"
#include "simulation/simulation.hpp"

namespace hello::net {
namespace {

using namespace std::chrono_literals;
using Kind = TransportEnd::Kind;

struct Side final : Transport::Handler {
  explicit Side(EventLoop& loop) : transport(loop, *this) {}

  void on_connected() override { connected = true; }
  void on_secured() override {}
  std::size_t on_data(std::string_view bytes) override {
    const std::size_t used = bytes.size() / unit * unit;
    received += bytes.substr(0, used);
    return used;
  }
  void on_writable() override { write_on(); }
  void on_end(const TransportEnd& how) override { end = how; }

  void write(std::string bytes) {
    unsent = std::move(bytes);
    write_on();
  }
  void write_on() {
    while (!unsent.empty() && !transport.congested()) unsent.erase(0, transport.write_some(unsent));
    transport.flush();
  }

  Transport transport;
  std::size_t unit = 1;  ///< It uses only whole multiples of this many bytes.
  bool connected = false;
  std::string unsent;
  std::string received;
  std::optional<TransportEnd> end;
};

/// Each test runs over the kernel's TCP and in memory, which shows that the two behave alike.
class AnyTransport : public testing::TestWithParam<bool> {
 protected:
  AnyTransport() {
    if (GetParam()) {
      simulation_.listen(80, [this](const IncomingConnection& incoming) {
        server_.transport.accept(incoming.accept(*loop_), nullptr);
      });
      return;
    }
    auto& loop = dynamic_cast<SystemLoop&>(*loop_);
    listener_.emplace(loop, resolve("127.0.0.1", 0).front(),
                      Listener::Callbacks{[] { return true; },
                                          [this, &loop](Descriptor socket, const Endpoint&) {
                                            server_.transport.accept(loop.adopt(std::move(socket)), nullptr);
                                          }});
    endpoint_ = listener_->endpoint();
  }

  bool run_until(const std::function<bool()>& condition) {
    Timer tick(*loop_, [this] { loop_->stop(); });
    for (const TimePoint limit = loop_->now() + 30s; !condition() && loop_->now() < limit; loop_->run())
      tick.start_after(1ms);
    return condition();
  }

  void connect() {
    client_.transport.connect(endpoint_, nullptr, nullptr, {});
    ASSERT_TRUE(run_until([this] { return client_.connected && server_.transport.is_open(); }));
  }

  Simulation simulation_;
  std::unique_ptr<EventLoop> loop_ = GetParam() ? simulation_.make_loop() : make_system_loop();
  Endpoint endpoint_ = resolve("127.0.0.1", 80).front();
  std::optional<Listener> listener_;
  Side client_{*loop_};
  Side server_{*loop_};
};
INSTANTIATE_TEST_SUITE_P(, AnyTransport, testing::Bool(),
                         [](const auto& test) { return test.param ? "in_memory" : "tcp"; });

TEST_P(AnyTransport, APausedReaderHoldsTheWriterBackAndLosesNothing) {
  connect();
  const std::string bytes = Random(1).bytes(12'000'000);
  server_.transport.pause_reading();
  client_.write(bytes);
  EXPECT_TRUE(client_.transport.congested());
  EXPECT_LT(client_.transport.bytes_delivered(), bytes.size());
  server_.transport.resume_reading();
  ASSERT_TRUE(run_until([&] { return client_.transport.bytes_delivered() == bytes.size(); }));
  ASSERT_TRUE(run_until([&] { return server_.received.size() == bytes.size(); }));
  EXPECT_TRUE(server_.received == bytes);
}

TEST_P(AnyTransport, UnusedBytesComeAgainWithMore) {
  connect();
  server_.unit = 4;
  client_.write("abcdef");
  ASSERT_TRUE(run_until([&] { return server_.received == "abcd"; }));
  client_.write("gh");
  EXPECT_TRUE(run_until([&] { return server_.received == "abcdefgh"; }));
}

TEST_P(AnyTransport, ACloseThatComesWithBytesIsReportedWithThem) {
  connect();
  for (const char* bytes : {"1", "2", "3", "4"}) {
    client_.write(bytes);
    ASSERT_TRUE(run_until([&] { return server_.received.ends_with(bytes); }));
  }
  client_.transport.output().append("last");
  client_.transport.end_output();
  ASSERT_TRUE(run_until([&] { return server_.received.ends_with("last"); }));
  ASSERT_TRUE(server_.end);
  EXPECT_EQ(server_.end->kind, Kind::kClosed);
  server_.write("still heard");
  EXPECT_TRUE(run_until([&] { return client_.received == "still heard"; }));
}

TEST_P(AnyTransport, ACloseIsKnownButNotReportedDuringAPause) {
  connect();
  server_.transport.pause_reading();
  client_.write("bytes");
  client_.transport.close();
  ASSERT_TRUE(run_until([&] { return server_.transport.peer_closed(); }));
  EXPECT_FALSE(server_.end);
  server_.transport.resume_reading();
  ASSERT_TRUE(run_until([&] { return server_.end.has_value(); }));
  EXPECT_EQ(server_.received, "bytes");
}

TEST_P(AnyTransport, AnAbortIsAResetAndTheTransportOpensAgain) {
  connect();
  server_.transport.abort();
  ASSERT_TRUE(run_until([&] { return client_.end.has_value(); }));
  EXPECT_EQ(client_.end->error, ECONNRESET);
  client_.transport.close();
  client_.connected = false;
  connect();
  client_.write("again");
  EXPECT_TRUE(run_until([&] { return server_.received == "again"; }));
}

TEST_P(AnyTransport, ARefusalIsReported) {
  simulation_.stop_listening(80);
  listener_.reset();
  client_.transport.connect(endpoint_, nullptr, nullptr, {});
  ASSERT_TRUE(run_until([&] { return client_.end.has_value(); }));
  EXPECT_EQ(client_.end->error, ECONNREFUSED);
  EXPECT_FALSE(client_.connected);
}

}  // namespace
}  // namespace hello::net
