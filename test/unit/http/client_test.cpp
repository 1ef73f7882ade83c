#include <gmock/gmock.h>

#include "simulated_peers.hpp"

// The client's reopening and resending, against an HTTP/1.1 server that the test plays by hand.

namespace hello::http {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const std::string kOk = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
const std::string kOkAndClose = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

class Client : public testing::Test {
 protected:
  Client() {
    simulation_.listen(80, [this](const net::IncomingConnection& incoming) {
      sockets_.emplace_back(*server_loop_).transport.accept(incoming.accept(*server_loop_), nullptr);
    });
  }

  void start(const ClientSettings& settings = {}) {
    client_.emplace(simulation_, settings);
    settle();
  }
  void settle() { simulation_.run_for(10ms); }
  RawPeer& server() { return sockets_.back(); }

  RecordedCall& send(const std::string& target = "/", const std::string& method = "GET", Body body = {}) {
    RecordedCall& call = client_->send({method, target, {}, body});
    settle();
    return call;
  }
  void answer(std::string_view bytes) {
    server().write(bytes);
    settle();
  }
  void close() {
    server().transport.close();
    settle();
  }
  /// Makes the connection a reused one.
  void exchange_once() {
    send();
    answer(kOk);
  }

  net::Simulation simulation_;
  std::unique_ptr<net::EventLoop> server_loop_ = simulation_.make_loop();
  std::deque<RawPeer> sockets_;
  std::optional<SimulatedClient> client_;
};

TEST_F(Client, ResendsInOrderWhatWasPipelinedBehindAnAnnouncedClose) {
  start();
  const RecordedCall& first = send("/1", "POST");
  const RecordedCall& second = send("/2", "POST");
  const RecordedCall& third = send("/3", "POST");
  answer(kOkAndClose);
  EXPECT_THAT(server().received, testing::ContainsRegex("^POST /2 .*POST /3 "));
  answer(kOkAndClose);
  answer(kOk);
  for (const RecordedCall* call : {&first, &second, &third}) EXPECT_EQ(call->outcome(), "complete");
  EXPECT_EQ(std::tuple(first.resends(), second.resends(), third.resends()), std::tuple(0U, 1U, 2U));
}

TEST_F(Client, ResendsARequestThatCrossedTheCloseUnacknowledged) {
  start();
  exchange_once();
  server().transport.close();
  const RecordedCall& call = send("/", "POST");
  answer(kOk);
  EXPECT_EQ(call.outcome(), "complete");
  EXPECT_EQ(call.resends(), 1U);
}

TEST_F(Client, NeverResendsWhatTheServerMayHaveActedOn) {
  start();
  exchange_once();
  const RecordedCall& call = send();
  close();
  ASSERT_EQ(call.outcome(), "closed");
  EXPECT_TRUE(call.failure->may_be_close_race);
  EXPECT_EQ(server().received, "");

  const RecordedCall& on_fresh_socket = send();
  close();
  EXPECT_FALSE(on_fresh_socket.failure.value().may_be_close_race);
}

TEST_F(Client, WithResendAnIdempotentRequestGoesOnceMore) {
  start({.resend = true});
  exchange_once();
  const RecordedCall& get = send();
  const RecordedCall& post = send("/", "POST");
  close();
  EXPECT_EQ(post.outcome(), "closed");
  EXPECT_EQ(get.outcome(), "pending");
  close();
  EXPECT_EQ(get.outcome(), "closed");
  EXPECT_EQ(get.resends(), 1U);

  exchange_once();
  const RecordedCall& begun = send();
  answer("HTTP/1.1 2");
  close();
  EXPECT_EQ(begun.outcome(), "truncated");
}

TEST_F(Client, BacksOffWhileRefusedAndComesBack) {
  start();
  simulation_.stop_listening(80);
  close();
  simulation_.run_for(10s);
  EXPECT_NEAR(client_->failed_attempts, 10s / 50ms, 5);
  const SimulatedServer restarted(simulation_, SimulatedServer::echo());
  simulation_.run_for(51ms);
  EXPECT_EQ(send().outcome(), "complete");
}

TEST_F(Client, AnAttemptWithNoAnswerEndsAtTheTimeout) {
  simulation_.listen(80, [](const net::IncomingConnection&) {});
  client_.emplace(simulation_, ClientSettings{.timeout = 7s});
  const RecordedCall& call = client_->send();
  simulation_.run_for(7s - 1ns);
  EXPECT_EQ(call.outcome(), "pending");
  simulation_.run_for(1ns);
  EXPECT_EQ(call.outcome(), "connect");
}

TEST_F(Client, NamesABareLineFeedAtOnce) {
  start();
  for (const char* response : {"HTTP/1.1 200 OK\n", "HTTP/1.1 200 OK\r\nContent-Length: 0\n\n",
                               "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\na"}) {
    const RecordedCall& call = send();
    answer(response);
    ASSERT_EQ(call.outcome(), "malformed") << response;
    EXPECT_THAT(call.failure->detail, HasSubstr("bare line feed"));
  }
}

TEST_F(Client, AnEarlyAnswerFromAServerThatStopsReadingCountsWhatArrived) {
  start();
  // The smaller body fits into the socket's buffers, so only acknowledgements can tell.
  for (const std::uint64_t size : {15'000'000, 450'000}) {
    server().transport.pause_reading();
    const RecordedCall& call = send("/", "POST", Body::repeating(kOk, 0, size));
    const TimePoint answered = simulation_.now();
    answer(kOk);
    simulation_.run_for(1s);
    ASSERT_EQ(call.outcome(), "complete");
    EXPECT_NEAR(static_cast<double>(call.completion->body_sent),
                static_cast<double>(simulation_.link().buffer_size), 100);
    EXPECT_EQ(call.completion->time, answered + simulation_.link().delay);
  }
}

TEST_F(Client, AnEarlyAnswerFromAServerThatReadsOnCountsTheWholeBody) {
  start();
  server().transport.pause_reading();
  const RecordedCall& call = send("/", "POST", Body::repeating(kOk, 0, 3'000'000));
  answer(kOk);
  EXPECT_EQ(call.outcome(), "pending");
  server().transport.resume_reading();
  settle();
  EXPECT_EQ(call.completion.value().body_sent, 3'000'000U);
  EXPECT_EQ(client_->opened, 1);
}

TEST(Http2Client, RequestsBeyondTheStreamLimitWaitTheirTurn) {
  net::Simulation simulation;
  const SimulatedServer server(simulation, SimulatedServer::echo(1s));
  SimulatedClient client(simulation, {.http2 = true});
  std::vector<const RecordedCall*> calls(kMaxConcurrentStreams + 1);
  for (auto& call : calls) call = &client.send();
  simulation.run_for(1500ms);
  EXPECT_EQ(calls[kMaxConcurrentStreams - 1]->outcome(), "complete");
  EXPECT_EQ(calls.back()->outcome(), "pending");
  simulation.run_for(1s);
  EXPECT_EQ(calls.back()->outcome(), "complete");
}

}  // namespace
}  // namespace hello::http
