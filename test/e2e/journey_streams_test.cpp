// Journeys that mix HTTP with WebSockets, events, chat and gRPC.

#include "support/journeys.hpp"
#include "support/scripted_server.hpp"

namespace hello::e2e {
namespace {

class MixedJourney : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(MixedJourney);

TEST_P(MixedJourney, UsesEveryProtocolInOneRound) {
  const TempFolder files;
  const HelloServer server({"--message_interval=5"}, GetParam());
  const LoadRun run = load(
      server.url_flags("/"),
      {"--num_users=3", "-t2", "-d1s",
       round_flag(files, R"(
    local events = user:events{name = "events", path = "/events?count=3"}
    user.socket:send("noise")
    user.socket:send('{"id": 5}')
    local push = user.socket:receive{name = "push", where = function(message) return message:json("/id") end}
    user:check("echo", push:json("/id") == 5)
    user:all{{path = "/bytes/1"}, {path = "/bytes/2"}}
    local ids = ""
    for event in events do ids = ids .. event.id end
    user:check("ids", ids == "123", ids)
    for event in user:events{name = "endless", path = "/events?count=0"} do break end
    local answer = user:chat{name = "chat", json = {messages = {{role = "user", content = "Hi"}}, max_tokens = 4}}
    user:check("text", #answer.text > 0)
    local reply = user:call{name = "call", call = "hello.Echo/Echo", json = {payload = "aGk="}, expect = {json = {["/payload"] = "aGk="}}}
    user:check("replies", #user:call{call = "hello.Echo/Repeat", json = {count = 2}}:json() == 2)
    user:websocket{path = "/ws"}:send("left open"))",
                  "setup = function(user) user.socket = user:websocket{name = 'open', path = '/ws'} end")});
  ASSERT_EQ(run.status, 0) << run;
  const double rounds = run["/rounds/completed"];
  EXPECT_GT(rounds, 0);
  EXPECT_EQ(valid_in_step(run, "open"), 3);
  for (const char* step : {"events", "push", "endless", "chat", "call"})
    EXPECT_NEAR(valid_in_step(run, step), rounds + 1.5, 1.5) << step;
  EXPECT_GT(run["/first_token_ms/p50"], 0);
  EXPECT_GT(run["/messages/received"], 0);
}

TEST_F(Journeys, AReceiveIsTimedFromTheLastSendAndWithoutThinking) {
  const LoadRun run = play(R"(
    local socket = user:websocket{path = "/ws?lag=100"}
    socket:send("hi")
    user:think("1s")
    socket:receive{name = "reply"})",
                           {"-c1", "-n2"});
  ASSERT_EQ(run.status, 0) << run;
  const double time = named(run.result["steps"], "reply")["latency_ms"]["max"];
  EXPECT_GE(time, 100);
  EXPECT_LT(time, 900);
}

TEST_F(Journeys, AMessageThatNeverComesFails) {
  for (const char* round :
       {"user:websocket{path = '/ws'}:receive{}",
        "user:events{path = '/events?count=0&interval=9000&lag=0'}:close() "
        "local events = user:events{path = '/events?count=0&interval=9000'} events() events()"}) {
    const LoadRun run = play(round, {"--user_rate=1", "-d0.9s", "-T0.5s"});
    EXPECT_EQ(run.status, 1);
    EXPECT_EQ(run["/errors/timeout"], 1) << run;
    EXPECT_EQ(run["/rounds/failed"], 1);
  }
}

TEST_F(Journeys, AChatAnswerMustKeepToItsLimitUnlessThatIsZero) {
  const std::string events =
      R"(data: {"choices": [{"delta": {"content": "a b c"}, "finish_reason": "stop"}], )"
      R"("usage": {"prompt_tokens": 1, "completion_tokens": 3}})"
      "\n\ndata: [DONE]\n\n";
  const ScriptedServer model(
      ScriptedServer::answering("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: " +
                                std::to_string(events.size()) + "\r\n\r\n" + events));
  for (const auto& [limit, valid] : {std::pair("0", 1), {"2", 0}, {"3", 1}}) {
    const std::string round =
        "user:chat{json = {messages = {{content = 'Hi'}}, max_tokens = "s + limit + "}}";
    const LoadRun run = load({model.url(), round_flag(files_, round)}, {"-c1", "-n1"});
    EXPECT_EQ(run["/requests/valid"], valid) << limit << run;
  }
}

TEST_F(Journeys, WhatIsNoStreamFailsAsOneRequest) {
  for (const char* round :
       {"user:websocket{path = '/get'}", "user:events{path = '/get'}", "user:events{path = '/status/503'}",
        "user:chat{path = '/post', json = {messages = {}}}"}) {
    const LoadRun run = play(round, {"-c1", "-n3"});
    EXPECT_EQ(run["/requests/failed"], 3) << round << run;
    EXPECT_EQ(run["/requests/valid"], 0);
  }
}

TEST_F(Journeys, ASubscriberThatIsStillListeningAtTheEndIsValid) {
  const LoadRun run =
      play("for event in user:events{path = '/events?count=0&interval=50'} do end", {"-c2", "-d0.5s"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/requests/valid"], 2);
  EXPECT_EQ(run["/rounds/unfinished"], 2);
}

}  // namespace
}  // namespace hello::e2e
