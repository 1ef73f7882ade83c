#include <fmt/format.h>

#include "base/files.hpp"
#include "support/load_run.hpp"
#include "support/nginx.hpp"
#include "support/raw_http2.hpp"

// Server-Sent Events and chat, between the real programs and against peers that we did not write.

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

const Arguments kEvents{"--workload=events"};
const Arguments kChat{"--workload=chat", "--max_tokens=6"};

double injected(const HelloServer& server, const std::string& kind) {
  return server.metric("hello_faults_total{kind=\"" + kind + "\"}");
}

class Streams : public OverProtocols {};
RUN_OVER_PROTOCOLS(Streams, kHttp1, kHttp2Tls);

TEST_P(Streams, InjectedFaultsEqualCountedFailures) {
  for (const Arguments& workload :
       {kEvents + Arguments{"--expect_messages=10", "--event_ids=consecutive"}, kChat}) {
    const HelloServer server(
        {"--fault=drop:0.1,duplicate:0.1,reorder:0.1,truncate:0.1,corrupt:0.1,overload:0.1"}, GetParam());
    const LoadRun run = load(server.target_flags() + workload,
                             {"-n150", "-c2", GetParam().http2 ? "--in_flight=4" : "--in_flight=1"});
    double faults = 0;
    for (const auto& [kind, cause] : {std::pair("drop", "missing"),
                                      {"duplicate", "duplicate"},
                                      {"reorder", "out_of_order"},
                                      {"truncate", "truncated"},
                                      {"corrupt", "malformed"},
                                      {"overload", "status"}}) {
      EXPECT_EQ(run["/errors/"s + cause], injected(server, kind)) << workload[0] << run;
      EXPECT_GT(injected(server, kind), 0) << kind;
      faults += injected(server, kind);
    }
    EXPECT_EQ(run["/requests/valid"], 150 - faults);
    EXPECT_EQ(run.status, 1);
  }
}

TEST_P(Streams, EndlessStreamsPassAndAreReleased) {
  const HelloServer server({}, GetParam());
  const LoadRun run = load(server.url_flags("/events?count=0&interval=10") + kEvents, {"-c3", "-d500ms"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/messages/streams_left_open"], 3);
  EXPECT_THAT(run.out, testing::ContainsRegex("Streams +3 still open at the end"));
  EXPECT_THAT(run.out, testing::Not(HasSubstr("Request time")));
  EXPECT_TRUE(eventually([&] { return server.metric("hello_connections") == 1; }));
}

TEST_P(Streams, ShutdownEndsAnEndlessStreamAndLetsAFiniteOneFinish) {
  HelloServer server({"--drain_timeout=60s"}, GetParam());
  Load endless(server.url_flags("/events?count=0&interval=3600000") + kEvents + Arguments{"-n1", "-c1"});
  Load finite(server.url_flags("/events?count=5&interval=100") + kEvents +
              Arguments{"-n1", "-c1", "--expect_messages=5"});
  ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") == 2; }));
  EXPECT_EQ(server.stop().status, 0);
  EXPECT_EQ(endless.wait().status, 0);
  EXPECT_EQ(finite.wait().status, 0);
}

TEST(EventsRoute, SendsWhatItIsAskedFor) {
  const HelloServer server({"--max_body_size=1000"});
  const CurlResponse response = server.curl("/events?count=2&size=3");
  EXPECT_EQ(response.body, "id: 1\ndata: aaa\n\nid: 2\ndata: bbb\n\n");
  EXPECT_THAT(response.header, HasSubstr("content-type: text/event-stream"));
  EXPECT_EQ(server.curl("/events?count=2&size=1", {"-HLast-Event-ID: 1"}).body, "id: 2\ndata: b\n\n");
  EXPECT_EQ(server.curl("/events?count=0", {"--head"}).status, 200);
  for (const char* query : {"count=-1", "interval=soon", "size=1001"})
    EXPECT_EQ(server.curl("/events?"s + query).status, 400) << query;
  EXPECT_EQ(HelloServer({"--noecho"}).curl("/events").status, 404);
}

TEST(EventsRoute, NeedsCredentialsLikeAnyOther) {
  const HelloServer server({"--tls_client_ca=" + certificate("ca.pem")}, kHttp1Tls);
  for (const Arguments& workload : {kEvents, kChat}) {
    const Arguments flags = server.target_flags() + workload + Arguments{"-n2", "-c1"};
    EXPECT_EQ(load(flags)["/errors/status"], 2);
    const LoadRun run = load(
        flags, {"--client_cert=" + certificate("client.pem"), "--client_key=" + certificate("client.key")});
    EXPECT_EQ(run.status, 0) << run;
  }
}

TEST(EventsRoute, AStalledReaderCostsLittleAndIsDisconnected) {
  const HelloServer server({"--idle_timeout=700ms"});
  const std::string target = "/events?count=0&size=10000";
  RawSocket http1 = server.connect();
  http1.send("GET " + target + " HTTP/1.1\r\nHost: a\r\n\r\n");
  RawSocket http2 = server.connect();
  http2.send(h2::preface(/*window=*/100) + h2::request(1, "GET", target, true));
  double most_held = 0;
  EXPECT_TRUE(eventually([&] {
    most_held = std::max(most_held, server.metric("hello_buffered_bytes"));
    return server.metric("hello_timeouts_total") == 2;
  }));
  EXPECT_LT(most_held, 2 << 20);
}

TEST(EventsRoute, ChromiumReadsItAndStopsAtItsEnd) {
  REQUIRE_PROGRAM("chromium");
  const HelloServer server;
  const TempFolder profile;
  const Outcome browser =
      run({find_program("chromium"), "--headless", "--no-sandbox", "--disable-gpu",
           "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
           "--disable-web-security", "--user-data-dir=" + profile.path(), "--virtual-time-budget=20000",
           "--dump-dom",
           fmt::format("file://{}#http://127.0.0.1:{}/events?count=3&size=2&interval=20",
                       source_path("test/e2e/event_source.html"), server.port())});
  EXPECT_THAT(browser.out, HasSubstr("<output>1=aa,2=bb,3=cc</output>")) << browser;
  EXPECT_EQ(server.metric("hello_requests_total"), 2) << "the stream, and the reconnection that gets 204";
}

TEST(ChatRoute, AnswersInOpenAisForm) {
  const HelloServer server;
  const auto ask = [&](const std::string& members) {
    return server.curl("/v1/chat/completions", {},
                       R"({"messages":[{"role":"user","content":"Hi"}],)" + members + "}");
  };
  const auto whole = nlohmann::json::parse(ask(R"("max_tokens":2,"model":"a\"b")").body);
  EXPECT_EQ(whole["choices"][0]["message"]["content"], " Hello from");
  EXPECT_EQ(whole["usage"]["completion_tokens"], 2);
  EXPECT_EQ(whole["model"], "a\"b");
  EXPECT_THAT(ask(R"("stream":true)").body, EndsWith("\"finish_reason\":\"length\"}]}\n\ndata: [DONE]\n\n"));
  for (const char* members : {R"("max_tokens":0)", R"("max_tokens":"2")", R"("max_tokens":100001)", "]"})
    EXPECT_EQ(ask(members).status, 400) << members;
}

TEST_P(Streams, NginxsBufferingTurnsUpInTheTimeToTheFirstEvent) {
  REQUIRE_PROGRAM("nginx");
  const HelloServer server({"--message_interval=100"});
  const Nginx nginx(GetParam(), fmt::format("location /held/ {{ proxy_pass {0}; }} "
                                            "location / {{ proxy_pass {0}; proxy_buffering off; }}",
                                            server.url()));
  const LoadRun held = load(nginx.url_flags("/held/events?count=5") + kEvents, {"-n2", "-c2"});
  EXPECT_EQ(held.status, 0) << held;
  EXPECT_GE(held["/first_message_ms/min"], 400);
  // Only events that are passed on one by one can arrive from a stream that never ends.
  const LoadRun passed = load(nginx.url_flags("/events?count=0&interval=1000") + kEvents, {"-d200ms", "-c2"});
  EXPECT_EQ(passed["/requests/valid"], 2) << passed;
  EXPECT_EQ(load(nginx.url_flags("/v1") + kChat, {"-n2", "-c2", "--max_tokens=2"})["/tokens/output"], 4);
}

TEST(Chat, ItsFiguresReachThresholdsMergingComparingAndEveryReport) {
  const HelloServer server({"--echo_request_lag=30", "--message_interval=5"});
  const TempFolder files;
  const auto performance = [](const Arguments& words) {
    return run(Arguments{performance_program()} + words);
  };
  const Arguments job =
      server.target_flags() + kChat +
      Arguments{"-n8", "-c4", "--prompts=" + files.write("prompts.txt", "\xEF\xBB\xBFone\r\ntwo\r\n")};
  for (const std::string rank : {"0", "1"})
    EXPECT_EQ(performance(job + Arguments{"--shard=" + rank + "/2", "--json=" + files.path(rank)}).status, 0);
  const std::string merged = files.path("merged.json");
  EXPECT_THAT(performance({"merge", files.path("0"), files.path("1"), "--json=" + merged}).out,
              AllOf(HasSubstr("48 received"), HasSubstr("48 written"), HasSubstr("Per token"),
                    HasSubstr("more requests than prompts")));
  EXPECT_GE(nlohmann::json::parse(read_file(merged))["first_token_ms"]["min"], 30);

  EXPECT_THAT(performance({"report", merged, "--threshold=token_rate>0.1,per_token.p50<1m"}).out,
              testing::ContainsRegex("Met +token_rate.*Met +per_token"));
  const Outcome missed = performance({"report", merged, "--threshold=first_token.min<30ms", "--junit=-"});
  EXPECT_EQ(missed.status, 1);
  EXPECT_THAT(missed.out, HasSubstr("first_token.min"));
  EXPECT_THAT(performance({"report", merged, "--csv=-"}).out, HasSubstr(",messages,message_rate"));
  EXPECT_THAT(performance({"report", merged, "--html=-"}).out,
              AllOf(HasSubstr("Messages over time"), HasSubstr("Other times by percentile")));
  EXPECT_THAT(performance({"compare", files.path("0"), files.path("1")}).out,
              AllOf(HasSubstr("first_token.p50"), HasSubstr("token_rate")));

  const Outcome study = performance(
      Arguments{"study", "-n4", "-c2", "--vary=server.message_interval=0,2", "--out=" + files.path("study")} +
      kChat);
  EXPECT_THAT(study.out, HasSubstr("per token p99 ms")) << study;
  EXPECT_THAT(read_file(files.path("study/results.csv")), HasSubstr("token_rate"));
}

TEST(Chat, ReadsAShareGptFileThatHasHalfACharacter) {
  const HelloServer server;
  const TempFolder files;
  const std::string talks =
      files.write("talks.json", R"([{"conversations": [{"from": "human", "value": "Hi \ud83d"}]}])");
  EXPECT_EQ(load(server.target_flags() + kChat, {"--prompts=" + talks, "-n1", "-c1"})["/requests/valid"], 1);
}

TEST(Chat, GivesNoTokensWithoutUsageAndRefusesFlagsThatDoNotApply) {
  const HelloServer server;
  const LoadRun run =
      load(server.target_flags() + kChat, {"-n2", "-c1", R"(--body={"stream_options":null})"});
  EXPECT_EQ(run["/messages/received"], 12);
  EXPECT_TRUE(run.result.at("tokens").is_null()) << run;
  EXPECT_THAT(run.out, HasSubstr("2 of the answers had no `usage`"));
  for (const Arguments& flags : {Arguments{"--model=m"},
                                 {"--expect_messages=1"},
                                 {"--max_tokens=0", "--workload=chat"},
                                 {"--in_flight=2", "--workload=events"},
                                 {"--payload_size=1", "--workload=events"}}) {
    const LoadRun refused = load(server.target_flags(), flags);
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.err, HasSubstr(flags[0].substr(0, flags[0].find('='))));
  }
}

}  // namespace
}  // namespace hello::e2e
