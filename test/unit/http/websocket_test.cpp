#include <gmock/gmock.h>

#include "../../fuzz/websocket_transcript.hpp"
#include "base/random.hpp"
#include "simulated_peers.hpp"
#include "ws/client_settings.hpp"
#include "ws/handshake.hpp"
#include "ws/server_session.hpp"

namespace hello::http::ws {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Lines = std::vector<std::string>;
using Sender = Reader::Sender;

/// A frame that begins with `first_byte`, as a client sends it. Its payload is under 126 bytes.
std::string masked(int first_byte, std::string_view payload) {
  std::string frame{static_cast<char>(first_byte), static_cast<char>(0x80 + payload.size()), 1, 2, 3, 4};
  for (std::size_t i = 0; i < payload.size(); ++i) frame += static_cast<char>(payload[i] ^ (i % 4 + 1));
  return frame;
}

/// The transcript, which must be the same for pieces of every size up to 40 bytes.
Lines read_all(Sender sender, std::string_view bytes) {
  Lines whole = transcript(sender, bytes, bytes.size());
  for (std::size_t step = 1; step < 40; ++step) EXPECT_EQ(transcript(sender, bytes, step), whole) << step;
  return whole;
}

TEST(WebSocketReader, JoinsFragmentsAroundControlFrames) {
  // The euro sign is split between two fragments.
  EXPECT_THAT(read_all(Sender::kClient, masked(0x01, "5 \xe2\x82") + masked(0x89, "ping") + masked(0x00, "") +
                                            masked(0x80, "\xac, and more than a word") + masked(0x82, "") +
                                            masked(0x88, "\x0f\xa0ok")),
              ElementsAre("9:ping", "1:5 €, and more than a word", "2:", "8:\x0f\xa0ok"));
  EXPECT_THAT(read_all(Sender::kServer, "\x02\x00\x80\x02hi\x81\x01!\x8a\x00"sv),
              ElementsAre("2:hi", "1:!", "10:"));
}

TEST(WebSocketReader, NamesEachBrokenRule) {
  const std::pair<std::string, const char*> cases[] = {
      {masked(0xc1, "a"), "1002: a frame has a reserved bit"},
      {masked(0x83, "a"), "1002: a frame has an unknown opcode"},
      {masked(0x8b, "a"), "1002: a frame has an unknown opcode"},
      {"\x81\x01z", "1002: a frame from the client is not masked"},
      {masked(0x09, "a"), "1002: a control frame is fragmented"},
      {"\x89\xfe\x00\x7emask"s, "1002: a control frame holds more than 125"},
      {masked(0x80, "a"), "1002: a continuation frame continues no message"},
      {masked(0x01, "a") + masked(0x81, "b"), "1002: a message begins before"},
      {"\x82\xfe\x00\x7dmask"s, "1002: a frame's length is not in its shortest form"},
      {"\x82\xff\0\0\0\0\0\0\xff\xffmask"s, "1002: a frame's length is not in its shortest form"},
      {"\x82\xff\x80\0\0\0\0\0\0\0mask"s, "1002: a frame's length has its highest bit"},
      {masked(0x88, "\x03"), "1002: a Close frame has no valid code"},
      {masked(0x88, "\x03\xed"), "1002: a Close frame has no valid code"},
      {masked(0x88, "\x03\xe8\xff"), "1007: a Close frame's reason is not UTF-8"},
      {masked(0x81, "\xed\xa0\x80"), "1007: a text message is not UTF-8"},
      {masked(0x81, "\xe2\x82"), "1007: a text message is not UTF-8"},
      {"\x82\xff\x7f\0\0\0\0\0\0\0mask"s, "1009: a message is over the limit"},
      // The second fragment alone is exactly at the limit.
      {masked(0x02, "a") + "\x80\xff\0\0\0\0\0\x01\x11\x70mask"s, "1009: a message is over the limit"},
  };
  for (const auto& [bytes, error] : cases)
    EXPECT_THAT(read_all(Sender::kClient, bytes + masked(0x81, "after")), ElementsAre(HasSubstr(error)));
  EXPECT_THAT(read_all(Sender::kServer, masked(0x81, "a")), ElementsAre(HasSubstr("server is masked")));
}

TEST(WebSocketHandshake, TheClientChecksEveryPartOfTheAnswer) {
  EXPECT_EQ(accept_value("dGhlIHNhbXBsZSBub25jZQ=="), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
  const auto outcome = [](const std::string& start, const std::string& offer = "") {
    net::BufferPool pool;
    net::Buffer sent(pool);
    ClientRequest request;
    if (!offer.empty()) request.headers.add(kSubprotocolField, offer);
    ClientHandshake handshake(request, sent);
    const std::string_view key = sent.view().substr(sent.view().find("Key: ") + 5, 24);
    const std::string answer = start + "Sec-WebSocket-Accept: " + accept_value(key) + "\r\n\r\nframes";
    std::string_view input = answer;
    return handshake.read(input) ? std::string(input) : handshake.failure().value().detail;
  };
  const std::string good = "HTTP/1.1 101 \r\nupgrade: WebSocket\r\nConnection: keep-alive, upgrade\r\n";
  EXPECT_EQ(outcome(good), "frames");
  EXPECT_EQ(outcome("HTTP/1.1 103 \r\nLink: x\r\n\r\n" + good), "frames");
  EXPECT_EQ(outcome(good + "Sec-WebSocket-Protocol: b\r\n", "a, b"), "frames");
  EXPECT_THAT(outcome("HTTP/1.1 200 OK\r\n"), HasSubstr("status 200"));
  EXPECT_THAT(outcome("HTTP/1.1 101 \r\nUpgrade: websocket\r\n"), HasSubstr("lacks"));
  EXPECT_THAT(outcome(good + "Sec-WebSocket-Accept: x\r\n"), HasSubstr("does not match"));
  EXPECT_THAT(outcome(good + "Sec-WebSocket-Extensions: zip\r\n"), HasSubstr("extension 'zip'"));
  EXPECT_THAT(outcome(good + "Sec-WebSocket-Protocol: c\r\n", "a, b"), HasSubstr("'c', which was not"));
  EXPECT_THAT(outcome(good, "a"), HasSubstr("picks none"));
}

/// The real server on the driven clock. Its WebSockets do what `on_message` says, which is to echo at first.
class WebSocketOnDrivenClock : public testing::Test {
 protected:
  struct Handler final : MessageHandler {
    explicit Handler(WebSocketOnDrivenClock& owner) : test(owner), session(*owner.session_) {}
    void on_message(const Message& message) override { test.on_message_(session, message); }
    void on_ping(std::string_view payload) override {
      if (test.answers_pings_) session.send({Opcode::kPong, payload});
    }

    WebSocketOnDrivenClock& test;
    ServerSession& session;
  };

  void serve(Exchange& exchange) {
    accept(exchange, [this](ServerSession& session) {
      session_ = &session;
      return std::make_unique<Handler>(*this);
    });
  }

  net::Simulation simulation_;
  ServerSession* session_ = nullptr;  ///< The newest.
  std::function<void(ServerSession&, const Message&)> on_message_ = &ServerSession::send;
  bool answers_pings_ = true;
  SimulatedServer server_{simulation_,
                          [this](Exchange& exchange) { serve(exchange); },
                          {.max_body_size = 4 * kMiB, .max_buffered_size = 3 * kMiB}};
};

class WebSocketServer : public WebSocketOnDrivenClock {
 protected:
  /// Sends `frames` right behind the request.
  void open(const std::string& frames = "") {
    peer_.connect();
    simulation_.run_for(1ms);
    peer_.write(
        "GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n" +
        frames);
    simulation_.run_for(1ms);
  }

  Lines received() const {
    return transcript(Sender::kServer, peer_.received.substr(peer_.received.find("\r\n\r\n") + 4), SIZE_MAX);
  }

  std::unique_ptr<net::EventLoop> loop_ = simulation_.make_loop();
  RawPeer peer_{*loop_};
};

TEST_F(WebSocketServer, AnswersFramesThatCameWithTheRequestAndThenTheClose) {
  open(masked(0x81, "a") + masked(0x89, "p") + masked(0x88, "\x0f\xa0why") + masked(0x81, "too late"));
  EXPECT_THAT(received(), ElementsAre("1:a", "10:p", "8:\x0f\xa0"));
  EXPECT_TRUE(peer_.ended_at);
}

TEST_F(WebSocketServer, APingPutsOffTheIdleTimeout) {
  open();
  simulation_.run_for(70s);
  peer_.write(masked(0x89, ""));
  simulation_.run_for(74s);
  EXPECT_FALSE(peer_.ended_at);
  simulation_.run_for(2s);
  EXPECT_THAT(received(), ElementsAre("10:", "8:\x03\xe9nothing arrived within --idle_timeout"));
  EXPECT_TRUE(peer_.ended_at);
  EXPECT_EQ(server_.loop().timeouts.get(), 0U);
}

TEST_F(WebSocketServer, AMessageThatTricklesRunsOutOfTime) {
  open(masked(0x02, "a"));
  for (int i = 0; i < 9 && !peer_.ended_at; ++i) {
    peer_.write(masked(0x00, "a"));
    simulation_.run_for(10s);
  }
  EXPECT_THAT(received(), ElementsAre(HasSubstr("too slowly")));
  EXPECT_EQ(server_.loop().timeouts.get(), 1U);
}

TEST_F(WebSocketServer, StopsReadingFromAPeerThatDoesNotReadAndDropsItInTheEnd) {
  open();
  peer_.transport.pause_reading();
  std::size_t echoed = 0;
  on_message_ = [&](ServerSession& session, const Message& message) {
    echoed += message.payload.size();
    session.send(message);
  };
  const std::string frame = "\x82\xfe\xff\xffmask" + std::string(0xffff, 'a');
  for (int i = 0; i < 100; ++i) peer_.transport.output().append(frame);
  peer_.transport.flush();
  simulation_.run_for(70s);
  EXPECT_GT(echoed, 0U);
  EXPECT_LT(echoed, 3 * simulation_.link().buffer_size);
  EXPECT_EQ(server_.loop().open_connections, 1U);
  simulation_.run_for(10s);
  EXPECT_EQ(server_.loop().open_connections, 0U);
  EXPECT_EQ(server_.loop().timeouts.get(), 1U);
}

TEST_F(WebSocketServer, SmallAnswersThatCannotLeaveCountAgainstTheBudget) {
  open();
  peer_.transport.pause_reading();
  const std::string answer(4 * kKiB, 'a');
  for (int i = 0; i < 1000; ++i) session_->send({Opcode::kText, answer});
  EXPECT_FALSE(server_.loop().memory().has(kMiB));
  peer_.transport.resume_reading();
  simulation_.run_for(1s);
  EXPECT_TRUE(received() == Lines(1000, "1:" + answer));
  EXPECT_TRUE(server_.loop().memory().has(2 * kMiB));
}

TEST_F(WebSocketServer, ShutdownWaitsForAMessageThatIsArrivingOrHeld) {
  on_message_ = [](ServerSession& session, const Message&) { EXPECT_TRUE(session.hold(10)); };
  open(masked(0x01, "a"));
  server_.loop().begin_shutdown();
  simulation_.run_for(1s);
  peer_.write(masked(0x80, "b"));
  simulation_.run_for(1s);
  EXPECT_THAT(received(), ElementsAre());
  session_->send({Opcode::kText, "late"});
  session_->release(10);
  simulation_.run_for(1s);
  EXPECT_THAT(received(), ElementsAre("1:late", "8:\x03\xe9the server is shutting down"));
  EXPECT_EQ(server_.loop().open_connections, 0U);
}

class WebSocketClient : public WebSocketOnDrivenClock {
 protected:
  WebSocketClient() { settings_->handshake.headers.add("Host", "test"); }

  /// Sends `count` random messages, and gives them a moment to be answered.
  void send(std::size_t count, std::size_t size = 20) {
    if (!client_) client_.emplace(simulation_, http::ClientSettings{.protocol = settings_});
    for (std::size_t i = 0; i < count; ++i)
      calls_.push_back(&client_->send({.body = Body(messages_.emplace_back(random_.bytes(size)))}));
    simulation_.run_for(50ms);
  }

  void stop_echoing() {
    on_message_ = [](ServerSession&, const Message&) {};
  }

  /// Has the server send these in one write: a digit stands for that message's echo, and `x` for other text.
  void reply(std::string_view what) {
    for (const char each : what) {
      session_->send(each == 'x' ? Message{Opcode::kText, "news"}
                                 : Message{Opcode::kBinary, messages_.at(each - '0')});
    }
    simulation_.run_for(1ms);
  }

  /// With `wrong` for a call that completed with something other than its echo.
  std::string outcomes() const {
    std::string text;
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      const bool is_wrong = calls_[i]->completion && calls_[i]->body != messages_[i];
      text.append(i == 0 ? "" : " ").append(is_wrong ? "wrong" : calls_[i]->outcome());
    }
    return text;
  }

  std::shared_ptr<ClientSettings> settings_ = std::make_shared<ClientSettings>();
  Random random_{1};
  std::deque<std::string> messages_;
  std::vector<RecordedCall*> calls_;
  std::optional<SimulatedClient> client_;
};

TEST_F(WebSocketClient, SendsMessagesOfAnySizeInFragments) {
  settings_->fragment_size = 65'537;
  for (const std::size_t size : {0, 1, 125, 126, 65'535, 65'536, 65'538, 1'000'000}) send(1, size);
  EXPECT_EQ(outcomes(), "complete complete complete complete complete complete complete complete");
  EXPECT_EQ(client_->opened, 1);
}

TEST_F(WebSocketClient, HearsWhyAMessageWasRefused) {
  send(1, 4 * kMiB + 1);
  send(1, 3 * kMiB);
  send(1);
  EXPECT_EQ(outcomes(), "closed closed complete");
  EXPECT_THAT(calls_[0]->failure->detail, testing::ContainsRegex("1009 .message too big.*--max_body_size"));
  EXPECT_THAT(calls_[1]->failure->detail, testing::ContainsRegex("1013 .*--max_buffered_size"));
}

TEST_F(WebSocketClient, EachFaultFailsOneCall) {
  stop_echoing();
  send(8);
  messages_[6].back() ^= 1;
  reply("00214567");
  messages_[6].back() ^= 1;
  EXPECT_EQ(outcomes(), "duplicate out_of_order complete pending complete complete wrong complete");
  simulation_.run_for(1s);
  EXPECT_EQ(calls_[3]->outcome(), "missing");
  // An echo that was given up is no new fault. A copy that comes after its call has ended is one of its own.
  send(2);
  reply("3789");
  EXPECT_THAT(outcomes(), testing::EndsWith("complete complete complete"));
  EXPECT_THAT(client_->faults, ElementsAre("duplicate"));
  EXPECT_EQ(client_->opened, 1);
  EXPECT_EQ(settings_->unasked_messages, 0U);
}

TEST_F(WebSocketClient, APongTellsALostEchoFromASilentServer) {
  stop_echoing();
  send(1);
  simulation_.run_for(29s);
  EXPECT_EQ(outcomes(), "pending");
  EXPECT_TRUE(client_->connection().fail_if_lost(*calls_[0]));
  answers_pings_ = false;
  send(1);
  simulation_.run_for(29s);
  EXPECT_FALSE(client_->connection().fail_if_lost(*calls_[1]));
  EXPECT_EQ(outcomes(), "missing pending");
}

TEST_F(WebSocketClient, OtherMessagesAreWrongRepliesUnlessTheEchoFollows) {
  stop_echoing();
  send(1);
  reply("x");
  simulation_.run_for(1s);
  EXPECT_THAT(calls_[0]->failure.value().detail, HasSubstr("'news'"));
  send(2);
  reply("xx2");
  // The echo has shown that the service pushes, so the next is awaited however long it takes.
  send(1);
  reply("x");
  simulation_.run_for(10s);
  reply("3");
  EXPECT_EQ(outcomes(), "body_mismatch wrong wrong complete");
  EXPECT_EQ(settings_->unasked_messages, 1U);
}

TEST_F(WebSocketClient, RepliesInOrderPassOverAGreetingAndIgnoredMessages) {
  settings_->pairing = ClientSettings::Pairing::kOrder;
  settings_->is_ignored = [](std::string_view message) { return message == "news"; };
  answers_pings_ = false;
  stop_echoing();
  send(2);
  session_->send({Opcode::kText, "welcome"});
  simulation_.run_for(1s);
  reply("x0x1x");
  EXPECT_EQ(outcomes(), "complete complete");
  EXPECT_EQ(settings_->unasked_messages, 0U);
  reply("1");
  EXPECT_EQ(settings_->unasked_messages, 1U);
}

TEST_F(WebSocketClient, AMalformedFrameEndsOneConnection) {
  stop_echoing();
  send(2);
  session_->send({Opcode::kText, "\xff"});
  simulation_.run_for(1s);
  EXPECT_EQ(outcomes(), "malformed closed");
  EXPECT_EQ(calls_[0]->failure->detail, "a text message is not UTF-8");
  session_->send({Opcode::kContinuation, ""});
  simulation_.run_for(1s);
  EXPECT_THAT(client_->faults, ElementsAre("malformed"));
  EXPECT_EQ(client_->opened, 3);
}

}  // namespace
}  // namespace hello::http::ws
