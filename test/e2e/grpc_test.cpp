// performance's gRPC workload, against hello.

#include <map>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/grpc.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST_F(Grpc, CallsEchoRepeatAndHealthPlainAndOverTls) {
  for (const Protocol protocol : {kHttp2, kHttp2Tls}) {
    HelloServer server({"--message_interval=5"}, protocol);
    const auto valid_calls = [&](const Arguments& flags, const std::string& path = "/") {
      const LoadRun run = load(server.url_flags(path), Arguments{"-n12", "-c2", "--in_flight=3"} + flags);
      EXPECT_EQ(run.status, 0) << run;
      EXPECT_EQ(run["/requests/valid"], 12);
      return run;
    };
    EXPECT_EQ(valid_calls({"--workload=grpc", "--payload_size=100KiB"}).result["config"]["call"],
              "hello.Echo/Echo");
    valid_calls({"--workload=grpc", "--payload_size=0"}, kGrpcEcho);
    valid_calls({"--call=grpc.health.v1.Health.Check", R"(--expect_body_contains="status":"SERVING")"});
    const LoadRun streams = valid_calls({"--call=hello.Echo/Repeat", R"(--body={"text": "a", "count": 4})"});
    EXPECT_EQ(streams["/messages/received"], 48);
    EXPECT_GT(streams["/gap_ms/max"], 0);
    EXPECT_EQ(server.metric("hello_requests_total"), 36) << "neither health nor reflection counts";
  }
}

TEST_F(Grpc, TryShowsTheChecksAndTheDecodedReply) {
  const HelloServer server({}, kHttp2);
  const Outcome tried = run(Arguments{performance_program(), "try", "--call=grpc.health.v1.Health/Check",
                                      "--expect_body_contains=SERV"} +
                            server.url_flags("/"));
  EXPECT_EQ(tried.status, 0) << tried;
  EXPECT_THAT(tried.out, AllOf(HasSubstr("check: grpc-status 0"), HasSubstr("contains 'SERV'"),
                               HasSubstr(R"({"status":"SERVING"})")));
}

TEST_F(Grpc, InjectedFaultsEqualCountedFailures) {
  using Causes = std::map<std::string, std::vector<std::string>>;
  const auto check = [](const Arguments& flags, const Causes& faults_by_cause) {
    std::string faults;
    for (const auto& [cause, kinds] : faults_by_cause) {
      for (const std::string& kind : kinds) faults += (faults.empty() ? "--fault=" : ",") + kind + ":0.07";
    }
    HelloServer server({faults}, kHttp2);
    const LoadRun run = load(server.url_flags("/"), Arguments{"-n400", "-c2", "--in_flight=4"} + flags);
    double all = 0;
    for (const auto& [cause, kinds] : faults_by_cause) {
      double injected = 0;
      for (const std::string& kind : kinds)
        injected += server.metric("hello_faults_total{kind=\"" + kind + "\"}");
      EXPECT_GT(injected, 0) << cause;
      EXPECT_EQ(run["/errors/" + cause], injected) << cause << run;
      all += injected;
    }
    EXPECT_EQ(run["/requests/valid"], 400 - all);
    EXPECT_EQ(run.status, 1);
  };
  check({"--workload=grpc"}, {{"body_mismatch", {"corrupt", "stale", "warning"}},
                              {"truncated", {"truncate"}},
                              {"grpc_status", {"overload"}},
                              {"reset", {"reset"}}});
  check({"--call=hello.Echo/Repeat", R"(--body={"text": "hello", "count": 5})"},
        {{"missing", {"drop"}},
         {"duplicate", {"duplicate"}},
         {"out_of_order", {"reorder"}},
         {"body_mismatch", {"corrupt"}},
         {"truncated", {"truncate"}},
         {"malformed", {"warning"}},
         {"grpc_status", {"overload"}},
         {"reset", {"reset"}}});
}

TEST_F(Grpc, AStreamThatOutlivesTheRunIsValidAndASilentOneTimesOut) {
  HelloServer server({"--message_interval=1h"}, kHttp2);
  const LoadRun watching =
      load(server.url_flags("/"), {"--call=grpc.health.v1.Health/Watch", "-c2", "-d300ms"});
  EXPECT_EQ(watching.status, 0) << watching;
  EXPECT_EQ(watching["/requests/valid"], 2);
  const LoadRun endless = load(server.url_flags("/"), {"--call=hello.Echo/Repeat", "-c1", "-d300ms"});
  EXPECT_EQ(endless["/requests/valid"], 1) << endless;
  const LoadRun silent = load(server.url_flags("/"),
                              {"--call=hello.Echo/Repeat", R"(--body={"count": 2})", "-n1", "--timeout=1s"});
  EXPECT_EQ(silent["/errors/timeout"], 1) << silent;
}

TEST_F(Grpc, WorksWithThresholdsShardsCompareAndStudies) {
  HelloServer server({}, kHttp2);
  const Arguments repeat{"--call=hello.Echo/Repeat", R"(--body={"count": 3})", "-c2"};
  const Arguments command = Arguments{performance_program()} + server.url_flags("/") + repeat;
  for (const std::string shard : {"0", "1"}) {
    const Outcome part =
        run(command + Arguments{"-n10", "--shard=" + shard + "/2", "--json=" + files.path(shard),
                                "--threshold=first_message.p99<1m"});
    ASSERT_EQ(part.status, 0) << part;
  }
  const Outcome merged = run({performance_program(), "merge", files.path("0"), files.path("1"), "--json=-",
                              "--html=" + files.path("page"), "--junit=" + files.path("junit")});
  ASSERT_EQ(merged.status, 1) << "the shards ran one after the other" << merged;
  EXPECT_EQ(json::parse(merged.out)["messages"]["received"], 30);
  EXPECT_THAT(read_file(files.path("page")), HasSubstr("hello.Echo/Repeat"));
  EXPECT_THAT(read_file(files.path("junit")), HasSubstr("first_message.p99"));
  EXPECT_THAT(run({performance_program(), "compare", files.path("0"), files.path("1")}).out,
              HasSubstr("first_message.p50"));
  EXPECT_EQ(run(command + Arguments{"-n2", "--threshold=first_message.p50<1ns"}).status, 1);

  const Outcome study = run({performance_program(), "study", "--out=" + files.path("study"),
                             "--workload=grpc", "-n5", "-c1", "--vary=payload_size=10,1KiB"});
  ASSERT_EQ(study.status, 0) << study;
  EXPECT_EQ(split(trim(read_file(files.path("study/results.csv"))), '\n').size(), 3U);
}

TEST_F(Grpc, MistakesInTheFlagsAreNamed) {
  HelloServer server({}, kHttp2);
  const std::vector<std::pair<Arguments, std::string>> cases = {
      {{"--call=Echo"}, "write it like package.Service/Method"},
      {{"--call=hello.Ecko/Echo"}, "it lists grpc.health.v1.Health, hello.Echo"},
      {{"--call=hello.Echo/Shout"}, "it has Echo, Repeat"},
      {{"--workload=grpc", R"(--body={"txet": "a"})"}, "its fields are text, payload"},
      {{"--workload=grpc", "--body=text"}, "--body: not valid JSON"},
      {{"--workload=grpc", "--body=" + std::string(10000, '[')}, "nested deeper than the limit of 100"},
      {{"--workload=grpc", "--expect_messages=2"}, "has one reply"},
      {{"--workload=grpc", "--method=GET"}, "name a gRPC method with --call"},
      {{"--call=hello.Echo/Repeat", "--payload_size=5"}, "give the message with --body"},
      {{"--workload=echo", "--call=a.B/C"}, "it is for --workload=grpc"},
      {{"--protoset=" + source_path("docs/examples/grpc/echo.proto")}, "not a descriptor set"}};
  for (const auto& [flags, message] : cases) {
    const LoadRun run = load(server.url_flags("/"), flags + Arguments{"-n1"});
    EXPECT_EQ(run.status, 2) << run;
    EXPECT_THAT(run.err, HasSubstr(message));
  }
  const LoadRun secret =
      load(server.url_flags("/"), {"--workload=grpc", R"(--body={"password": "hunter22"})", "-n1"});
  EXPECT_THAT(secret.err, AllOf(HasSubstr("not a hello.EchoMessage"), Not(HasSubstr("hunter22"))));
}

}  // namespace
}  // namespace hello::e2e
