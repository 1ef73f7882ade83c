#include <gmock/gmock.h>

#include "simulated_peers.hpp"

// Messages in pieces, between the real client and the real server.

namespace hello::http {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

Headers one_field(std::string_view name, std::string_view value) {
  Headers fields;
  fields.add(name, value);
  return fields;
}

/// What a test can see of a `Counting` handler.
struct Tally {
  std::uint64_t pieces = 0;
  bool destroyed = false;
};

/// Writes `count` pieces of 1,000 bytes as fast as the peer takes them, and then a trailer.
class Counting final : public StreamHandler {
 public:
  Counting(Exchange& exchange, std::uint64_t count, Tally& tally)
      : exchange_(exchange), count_(count), tally_(tally) {}
  ~Counting() override { tally_.destroyed = true; }

  void on_writable() override {
    while (tally_.pieces < count_) {
      if (!exchange_.write(std::string(1000, static_cast<char>('a' + tally_.pieces++ % 26)))) return;
    }
    exchange_.finish(one_field("pieces", std::to_string(count_)));
  }

 private:
  Exchange& exchange_;
  std::uint64_t count_;
  Tally& tally_;
};

/// Sends back each piece as it comes, and the request's trailers. It breaks off at a `!`.
class Mirror final : public StreamHandler {
 public:
  explicit Mirror(Exchange& exchange) : exchange_(exchange) {}

  void on_data(std::string_view piece) override {
    if (piece == "!") return exchange_.cancel();
    exchange_.write(piece);
  }
  void on_end() override { exchange_.finish(exchange_.request().trailers); }

 private:
  Exchange& exchange_;
};

class Streaming : public testing::TestWithParam<bool> {
 protected:
  void serve_pieces(std::uint64_t count) {
    server_.on_request = [this, count](Exchange& exchange) {
      exchange.stream(std::make_unique<Counting>(exchange, count, tally_), /*respond_in_pieces=*/true);
    };
  }

  void serve_mirror() {
    server_.on_header = [](Exchange& exchange) {
      exchange.stream(std::make_unique<Mirror>(exchange), /*respond_in_pieces=*/true);
    };
  }

  Tally tally_;
  net::Simulation simulation_;
  SimulatedServer server_{simulation_, SimulatedServer::echo()};
  SimulatedClient client_{simulation_, {.http2 = GetParam()}};
};
INSTANTIATE_TEST_SUITE_P(, Streaming, testing::Bool(),
                         [](const auto& test) { return test.param ? "http2" : "http1"; });

TEST_P(Streaming, AResponseComesInPiecesWithTrailersAndTheConnectionGoesOn) {
  serve_pieces(3000);
  const RecordedCall& call = client_.send();
  simulation_.run_for(1s);
  ASSERT_EQ(call.outcome(), "complete");
  ASSERT_EQ(call.body.size(), 3'000'000U);
  for (std::size_t piece = 0; piece < 3000; ++piece) ASSERT_EQ(call.body[piece * 1000], 'a' + piece % 26);
  EXPECT_FALSE(call.headers.find("Content-Length"));
  EXPECT_EQ(call.trailers.find("pieces"), "3000");
  EXPECT_TRUE(tally_.destroyed);

  server_.on_request = SimulatedServer::echo();
  const RecordedCall& next = client_.send({"POST", "/", {}, Body("whole")});
  simulation_.run_for(1s);
  EXPECT_EQ(next.body, "whole");
  EXPECT_EQ(client_.opened, 1);
}

TEST_P(Streaming, APeerThatDoesNotReadHoldsTheRouteBack) {
  serve_pieces(20'000);
  simulation_.run_for(1ms);
  const RecordedCall& call = client_.send();
  simulation_.freeze(*client_.loop, 10s);
  simulation_.run_for(9s);
  EXPECT_THAT(tally_.pieces, AllOf(testing::Gt(100U), testing::Lt(1000U)));
  simulation_.run_for(10s);
  EXPECT_EQ(call.body.size(), 20'000'000U);
}

TEST_P(Streaming, ACancelledCallEndsTheRoute) {
  serve_pieces(UINT64_MAX);
  RecordedCall& call = client_.send();
  simulation_.run_for(1ms);
  EXPECT_FALSE(tally_.destroyed);
  client_.connection().cancel(call);
  simulation_.run_for(10ms);
  EXPECT_TRUE(tally_.destroyed);
  EXPECT_EQ(call.outcome(), "pending");
}

TEST_P(Streaming, HeadGetsNoPieces) {
  serve_pieces(5);
  const RecordedCall& call = client_.send({"HEAD"});
  simulation_.run_for(1s);
  EXPECT_EQ(call.outcome(), "complete");
  EXPECT_EQ(tally_.pieces, 0U);
  EXPECT_TRUE(tally_.destroyed);
}

TEST_P(Streaming, BothBodiesFlowAtOnce) {
  serve_mirror();
  BodyStream upload(*client_.loop, [] {});
  RecordedCall& call = client_.send({.method = "POST", .stream = &upload});
  client_.connection().write(call, "one");
  simulation_.run_for(1s);
  EXPECT_EQ(call.body, "one");
  client_.connection().write(call, ", two");
  client_.connection().finish(call, one_field("sum", "3"));
  simulation_.run_for(1s);
  EXPECT_EQ(call.body, "one, two");
  EXPECT_EQ(call.trailers.find("sum"), "3");
  EXPECT_EQ(call.outcome(), "complete");
}

TEST_P(Streaming, AnUploadInPiecesWaitsForRoomAndReachesARouteThatWantsItWhole) {
  RecordedCall* call = nullptr;
  int pieces = 0;
  int waits = 0;
  BodyStream upload(*client_.loop, [&] {
    ++waits;
    while (pieces < 100) {
      if (++pieces; !client_.connection().write(*call, std::string(10'000, 'x'))) return;
    }
    client_.connection().finish(*call);
  });
  call = &client_.send({.method = "POST", .stream = &upload});
  simulation_.run_for(1s);
  EXPECT_EQ(call->body.size(), 1'000'000U);
  EXPECT_GT(waits, 10);
}

TEST_P(Streaming, ARouteThatBreaksOffIsNotMistakenForComplete) {
  serve_mirror();
  BodyStream upload(*client_.loop, [] {});
  RecordedCall& call = client_.send({.method = "POST", .stream = &upload});
  for (const char* piece : {"fine", "!"}) {
    client_.connection().write(call, piece);
    simulation_.run_for(1s);
  }
  EXPECT_EQ(call.body, "fine");
  EXPECT_EQ(call.outcome(), "reset");
}

TEST(StreamingHttp1, AnUpgradeCarriesBytesBothWays) {
  net::Simulation simulation;
  SimulatedServer server(simulation, [](Exchange& exchange) {
    exchange.response().status = 101;
    exchange.response().delay = 1s;
    exchange.response().headers.add("Upgrade", "mirror");
    exchange.stream(std::make_unique<Mirror>(exchange), /*respond_in_pieces=*/true);
  });
  SimulatedClient client(simulation);
  BodyStream upload(*client.loop, [] {});
  ClientRequest request{.headers = one_field("Connection", "Upgrade"), .stream = &upload, .upgrade = true};
  request.headers.add("Upgrade", "mirror");
  RecordedCall& call = client.send(request);
  client.connection().write(call, "GET / is not HTTP");
  simulation.run_for(1h);
  EXPECT_EQ(call.status, 101);
  EXPECT_EQ(call.body, "GET / is not HTTP");
  EXPECT_EQ(call.outcome(), "pending");
  client.connection().finish(call);
  simulation.run_for(1s);
  EXPECT_EQ(call.outcome(), "complete");
}

TEST(StreamingHttp1, Http10GetsNoChunksAndAClose) {
  Tally tally;
  net::Simulation simulation;
  SimulatedServer server(simulation, [&](Exchange& exchange) {
    exchange.stream(std::make_unique<Counting>(exchange, 1, tally), /*respond_in_pieces=*/true);
  });
  const auto loop = simulation.make_loop();
  RawPeer peer(*loop);
  peer.connect();
  peer.transport.output().append("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
  simulation.run_for(1s);
  EXPECT_THAT(peer.received, AllOf(EndsWith("\r\n\r\n" + std::string(1000, 'a')), Not(HasSubstr("chunked"))));
  EXPECT_TRUE(peer.ended_at);
}

}  // namespace
}  // namespace hello::http
