// gRPC in both programs: against each other, against Python's grpcio, and with nginx in between.

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/nginx.hpp"
#include "support/raw_http2.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kEcho = "/hello.Echo/Echo";
const std::string kRepeat = "/hello.Echo/Repeat";
const std::string kHealth = "/grpc.health.v1.Health/";

std::string reflection_path(const std::string& version) {
  return "/grpc.reflection." + version + ".ServerReflection/ServerReflectionInfo";
}

std::string first_failure(const LoadRun& run, const std::string& cause) {
  return run.result.value("/first_failures"_json_pointer / cause / "got",
                          "no " + cause + ": " + run.out + run.err);
}

class Grpc : public testing::Test {
 protected:
  void SetUp() override {
    if (build_setting("HELLO_WITH_PROTOBUF") == "OFF") GTEST_SKIP() << "built without libprotobuf";
  }

  TempFolder files;
};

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
    valid_calls({"--workload=grpc", "--payload_size=0"}, kEcho);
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
  ASSERT_EQ(merged.status, 0) << merged;
  EXPECT_EQ(json::parse(merged.out)["messages"]["received"], 30);
  EXPECT_THAT(read_file(files.path("page")), HasSubstr("hello.Echo/Repeat"));
  EXPECT_THAT(read_file(files.path("junit")), HasSubstr("first_message.p99"));
  EXPECT_THAT(run({performance_program(), "compare", files.path("0"), files.path("1")}).out,
              HasSubstr("gap.p50"));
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
      {{"--workload=grpc", "--body=" + std::string(10000, '[')}, "nested more than 100 deep"},
      {{"--workload=grpc", "--expect_messages=2"}, "has one reply"},
      {{"--workload=grpc", "--method=GET"}, "name a gRPC method with --call"},
      {{"--call=hello.Echo/Repeat", "--payload_size=5"}, "give the message with --body"},
      {{"--workload=echo", "--call=a.B/C"}, "--call needs --workload=grpc"},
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

std::string message(const std::string& bytes) {
  return '\0' + h2::u32(static_cast<std::uint32_t>(bytes.size())) + bytes;
}

std::string raw_call(std::uint32_t stream, const std::string& path, const std::string& body,
                     bool ends = true) {
  return h2::request(stream, "POST", path, false, h2::field("content-type", "application/grpc")) +
         h2::Frame{h2::kData, ends ? h2::kEndStream : std::uint8_t{0}, stream, body}.bytes();
}

TEST(GrpcServer, AMalformedRequestEndsItsCallWithTheCause) {
  HelloServer server({}, kHttp2);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "no message"},
      {"\0\0"s, "ends inside its prefix"},
      {message("\x0a\x01z").substr(0, 7), "ends after 2 B of 3 B"},
      {"\0\xff\xff\xff\xff"s, "ends after 0 B of"},
      {"\x07\0\0\0\0"s, "first byte is 0x07"},
      {message("") + message(""), "more bytes after the only message"},
      {message("\x0a\x7fshort"), "not valid Protocol Buffers"}};
  for (const auto& [body, cause] : cases) {
    const CurlResponse response = server.curl(kEcho, {"-H", "Content-Type: application/grpc"}, body);
    EXPECT_THAT(response.header, AllOf(HasSubstr("grpc-status: 13"), HasSubstr(to_lower(cause))));
  }
  const auto reflect = [&](const std::string& body) {
    return server.curl(reflection_path("v1"), {"-H", "Content-Type: application/grpc"}, body).header;
  };
  EXPECT_THAT(reflect("\0\0\x10\0\0"s),
              AllOf(HasSubstr("grpc-status: 8"), HasSubstr("over the limit of 16 kib")));
  EXPECT_THAT(reflect("\0\0"s), HasSubstr("ends inside its prefix"));
  EXPECT_EQ(server.curl(kEcho, {}, message("")).status, 415);
}

TEST(GrpcServer, AReaderThatStallsCostsBoundedMemoryAndTimesOut) {
  HelloServer server({"--idle_timeout=2s"}, kHttp2);
  RawSocket socket = server.connect();
  // With a window of zero, no message can leave: neither of an endless stream, nor of 8 MB of answers.
  std::string questions;
  for (int i = 0; i < 900; ++i) questions += message("\x22\x0ahello.Echo");
  socket.send(h2::preface(0) + raw_call(1, kRepeat, message("\x0a\x05hello")) +
              raw_call(3, reflection_path("v1"), questions, /*ends=*/false));
  for (int i = 0; i < 20; ++i) socket.send(h2::Frame{h2::kData, 0, 3, questions}.bytes());
  double most = 0;
  EXPECT_TRUE(eventually([&] {
    most = std::max(most, server.metric("hello_buffered_bytes"));
    return server.metric("hello_timeouts_total") > 0;
  }));
  EXPECT_GT(most, 0);
  EXPECT_LT(most, 3 << 20);
}

/// With Python's grpcio as the other side.
class Grpcio : public Grpc {
 protected:
  void SetUp() override {
    Grpc::SetUp();
    REQUIRE_PROGRAM("protoc");
    static const bool kIsInstalled =
        run({"/usr/bin/python3", "-c", "import grpc, google.protobuf"}).status == 0;
    if (!kIsInstalled) GTEST_SKIP() << "python3-grpcio is not installed";
    make_protoset(protoset, {"--include_imports", "library.proto", "standard.proto", "echo.proto"});
  }

  static void make_protoset(const std::string& path, const Arguments& arguments) {
    const Outcome made = run(Arguments{"protoc", "-I" + source_path("test/e2e/grpc"),
                                       "-I" + source_path("docs/examples/grpc"), "-o" + path} +
                             arguments);
    ASSERT_EQ(made.status, 0) << made;
  }

  Arguments peer(const Arguments& arguments) const {
    return Arguments{"/usr/bin/python3", "-B", source_path("test/e2e/grpc/peer.py"), protoset} + arguments;
  }

  /// Starts Python's server, and returns its address.
  std::string serve(const Arguments& reflection) {
    python.emplace(peer(Arguments{"serve"} + reflection));
    eventually([&] { return python->out().ends_with('\n') || !python->running(); });
    EXPECT_TRUE(python->running()) << python->err();
    return fmt::format("127.0.0.1:{}", trim(python->out()));
  }

  /// `url_flags` end in the server's URL.
  json call(const Arguments& url_flags, const std::vector<json>& calls) const {
    const std::string& url = url_flags.back();
    const std::size_t colon = url.rfind(':');
    Arguments arguments{"call", "127.0.0.1" + url.substr(colon, url.size() - colon - 1)};
    if (url.starts_with("https")) arguments.push_back(certificate("ca.pem"));
    const Outcome outcome = run(peer(arguments), json(calls).dump());
    EXPECT_EQ(outcome.status, 0) << outcome;
    return json::parse(outcome.out);
  }

  static json request(const std::string& path, const std::string& messages, const std::string& more = "{}") {
    json types = json::array({"standard.Question", "standard.Answer"});
    if (path.starts_with("/hello.")) types = json::array({"hello.EchoMessage", "hello.EchoMessage"});
    if (path == kRepeat) types = json::array({"hello.RepeatRequest", "hello.RepeatReply"});
    if (path.starts_with(kHealth)) types = json::array({"standard.HealthQuestion", "standard.HealthAnswer"});
    json result = json::parse(more);
    result.update({{"path", path}, {"types", types}, {"send", json::parse("[" + messages + "]")}});
    return result;
  }

  static json ok(const std::string& replies) {
    return {{"code", "OK"}, {"details", ""}, {"replies", json::parse("[" + replies + "]")}};
  }

  static std::string error(const json& outcome) {
    return outcome["code"].get<std::string>() + ": " + outcome["details"].get<std::string>();
  }

  std::string protoset = files.path("all.protoset");
  std::optional<Process> python;
};

TEST_F(Grpcio, CallsHelloDirectlyAndThroughNginx) {
  REQUIRE_PROGRAM("nginx");
  HelloServer secure({"--max_body_size=200KiB"}, kHttp2Tls);
  HelloServer plain({"--max_body_size=200KiB"}, kHttp2);
  const Nginx nginx(kHttp2, fmt::format("location / {{ grpc_pass 127.0.0.1:{}; }}", plain.port()));
  const auto text = [](std::size_t size) { return json{{"text", std::string(size, 'x')}}.dump(); };
  const std::string questions =
      R"({"list": "*"}, {"symbol": "hello.Echo.Repeat"}, {"fileName": "grpc/health/v1/health.proto"}, {"symbol": "x"})";
  const json answers = ok(R"(
      {"question": {"list": "*"}, "services": {"services": [{"name": "grpc.health.v1.Health"}, {"name": "hello.Echo"}]}},
      {"question": {"symbol": "hello.Echo.Repeat"}, "files": {"files": ["hello/echo.proto"]}},
      {"question": {"fileName": "grpc/health/v1/health.proto"}, "files": {"files": ["grpc/health/v1/health.proto"]}},
      {"question": {"symbol": "x"}, "error": {"code": 5, "text": "'x' is not known here"}})");
  for (const Arguments& target : {secure.url_flags("/"), nginx.url_flags("/")}) {
    const json got = call(
        target, {request(kEcho, text(100'000)), request(kRepeat, R"({"text": "é", "count": 2})"),
                 request(kHealth + "Check", "{}"), request(reflection_path("v1"), questions),
                 request(reflection_path("v1alpha"), questions),
                 request(kHealth + "Check", R"({"service": "100% é"})"), request("/hello.Echo/Shout", "{}"),
                 request(kEcho, text(1000), R"({"gzip": true})"), request(kEcho, text(210'000))});
    EXPECT_TRUE(got[0] == ok(text(100'000))) << error(got[0]);
    EXPECT_EQ(got[1], ok(R"({"text": "é", "sequence": "1"}, {"text": "é", "sequence": "2"})"));
    EXPECT_EQ(got[2], ok(R"({"status": 1})"));
    EXPECT_EQ(got[3], answers);
    EXPECT_EQ(got[4], answers);
    EXPECT_EQ(error(got[5]), "NOT_FOUND: there is no service '100% é'");
    EXPECT_THAT(error(got[6]), HasSubstr("UNIMPLEMENTED: there is nothing at /hello.Echo/Shout"));
    EXPECT_EQ(error(got[7]), "UNIMPLEMENTED: the request has a compressed message");
    EXPECT_EQ(error(got[8]), "RESOURCE_EXHAUSTED: the body is over the limit of 200 KiB (--max_body_size)");
  }
  const LoadRun run =
      load(nginx.url_flags("/"), {"--call=hello.Echo/Repeat", R"(--body={"count": 3})", "-n20", "-c2"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/messages/received"], 60);
  EXPECT_EQ(load(nginx.url_flags("/"), {"--workload=grpc", "-n20", "-c2"})["/requests/valid"], 20);
}

TEST_F(Grpcio, NeedsCredentialsForAllButTheHealthCheck) {
  // From htpasswd -B.
  const std::string users = "alice:$2y$04$Cg/WllaidCbi3rSoIan9hex.Be.AD0cxy/8CrHbobHXoLd4SUrQF.\n";
  HelloServer server({"--auth_file=" + files.write("users", users)}, kHttp2);
  const auto as = [](const std::string& user) {
    return json{{"metadata", {{"authorization", "Basic " + to_base64(user)}}}}.dump();
  };
  // Both passwords are new to the server, so each stream waits while its own is hashed.
  const std::string questions = R"({"list": ""}, {"list": ""})";
  const json got =
      call(server.url_flags("/"), {request(reflection_path("v1"), questions, as("alice:wrong")),
                                   request(reflection_path("v1"), questions, as("alice:open: sesame")),
                                   request(reflection_path("v1"), questions), request(kEcho, "{}"),
                                   request(kHealth + "Watch", "{}"), request(kHealth + "Check", "{}")});
  EXPECT_EQ(error(got[0]), "UNAUTHENTICATED: the user or the password is wrong");
  EXPECT_EQ(got[1]["replies"].size(), 2U) << got[1];
  for (const int i : {2, 3, 4}) EXPECT_EQ(error(got[i]), "UNAUTHENTICATED: Basic credentials are required");
  EXPECT_EQ(got[5], ok(R"({"status": 1})"));

  const Arguments flags{"--call=hello.Echo/Echo", "--body={}", "-n3", "-c1"};
  EXPECT_EQ(load(server.url_flags("/"), flags + Arguments{"--user=alice:open: sesame"}).status, 0);
  const LoadRun refused = load(server.url_flags("/"), flags);
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.err, HasSubstr("grpc-status 16 (UNAUTHENTICATED)"));
}

TEST_F(Grpcio, AWatchHearsOfTheShutdownAndDoesNotHoldItUp) {
  HelloServer server({"--drain_timeout=1m"}, kHttp2);
  Process client(peer({"call", fmt::format("127.0.0.1:{}", server.port())}),
                 json::array({request(kHealth + "Watch", "{}")}).dump());
  ASSERT_TRUE(eventually([&] { return client.err().find("reply") != std::string::npos; })) << client.err();
  const Outcome stopped = server.stop();
  EXPECT_EQ(stopped.status, 0);
  EXPECT_THAT(stopped.err, Not(HasSubstr("still busy")));
  const json got = json::parse(client.wait().out)[0];
  EXPECT_EQ(got["replies"], json::parse(R"([{"status": 1}, {"status": 2}])"));
  EXPECT_EQ(error(got), "UNAVAILABLE: the server is shutting down");
}

TEST(GrpcServer, KeepsToTheCallersTimeout) {
  const auto header = [](const HelloServer& server, const std::string& path, const std::string& timeout) {
    return server
        .curl(path, {"-H", "Content-Type: application/grpc", "-H", "grpc-timeout: " + timeout}, message(""))
        .header;
  };
  const HelloServer lagging({"--echo_request_lag=1h"}, kHttp2);
  EXPECT_THAT(header(lagging, kEcho, "20m"), HasSubstr("grpc-status: 4"));
  const HelloServer server({"--message_interval=1h"}, kHttp2);
  EXPECT_THAT(header(server, kRepeat, "20m"), HasSubstr("grpc-status: 4"));
  EXPECT_THAT(header(server, kHealth + "Watch", "20m"), HasSubstr("grpc-status: 4"));
  EXPECT_THAT(header(server, kEcho, "99999999H"), HasSubstr("grpc-status: 0"));
  EXPECT_THAT(header(server, kEcho, "soon"), HasSubstr("grpc-timeout is 'soon'"));
}

TEST_F(Grpcio, IsLoadedAndJudgedByItsDecodedReplies) {
  const std::string address = serve({"v1alpha"});
  const auto find = [&](const std::string& title, const Arguments& flags = {}) {
    return load(
        {address, "--call=library.Library/Find", "--body=" + json{{"title", title}}.dump(), "-n8", "-c2"},
        flags);
  };
  const auto expecting = [&](const std::string& text) {
    return "--expect_body_file=" + files.write("reply", text);
  };
  const auto book = [](const std::string& title, int pages) {
    return fmt::format(
        R"({{"title": "{}", "page_count": {}, "notes": {{"by": "<b>é"}}, "added": "1970-01-01T00:01:00Z"}})",
        title, pages);
  };
  EXPECT_EQ(
      find("a", {R"(--expect_body_contains="pageCount":"7","lent":false,"notes":{"by":"<b>é"})"}).status, 0);
  EXPECT_EQ(find("a", {expecting("\xef\xbb\xbf" + book("a", 7) + "\r\n")}).status, 0);
  EXPECT_THAT(first_failure(find("a", {expecting(book("a", 8))}), "body_mismatch"),
              HasSubstr(R"("pageCount":"7")"));
  EXPECT_EQ(find("every fourth is wrong", {"--expect_body_contains=fourth"})["/errors/body_mismatch"], 2);
  EXPECT_EQ(first_failure(find("lost"), "grpc_status"), "grpc-status 5 (NOT_FOUND) '100% lost: é'");
  EXPECT_EQ(first_failure(find("garbled"), "malformed"), "7 B that cannot be decoded as one");

  const Arguments in_turn{address, "--call=library.Library/Find",
                          R"(--body=[{"title": "a"}, {"title": "b"}])", "-n8"};
  EXPECT_EQ(load(in_turn, {expecting("[" + book("a", 7) + "," + book("b", 7) + "]")}).status, 0);
  EXPECT_EQ(load(in_turn, {expecting(book("a", 7))})["/errors/body_mismatch"], 4);

  const auto list = [&](const std::string& title, int limit, const Arguments& flags = {}) {
    const json query{{"title", title}, {"limit", limit}};
    return load({address, "--call=library.Library/List", "--body=" + query.dump(), "-n4", "-c1"}, flags);
  };
  const std::string two_books = expecting("[" + book("a", 1) + "," + book("a", 2) + "]");
  const LoadRun two = list("a", 2, {two_books});
  EXPECT_EQ(two.status, 0) << two;
  EXPECT_EQ(two["/messages/received"], 8);
  EXPECT_EQ(list("a", 1, {two_books})["/errors/missing"], 4);
  EXPECT_EQ(list("a", 3, {"--expect_messages=2"})["/errors/body_mismatch"], 4);
  EXPECT_EQ(list("a", 0, {"--expect_body_contains=a"})["/errors/missing"], 4);
  EXPECT_EQ(list("a", 2, {R"(--expect_body_contains="pageCount":"1")"})["/errors/body_mismatch"], 4);
  EXPECT_EQ(first_failure(list("lost", 2), "grpc_status"), "grpc-status 15 (DATA_LOSS) 'the shelf fell'");
  EXPECT_THAT(load({address, "--call=library.Library/Donate", "-n1"}).err,
              HasSubstr("takes a stream of requests"));
}

TEST_F(Grpcio, WithoutReflectionTheSchemaComesFromAProtoset) {
  const Arguments flags{serve({}), "--call=library.Library/Find", "-n4", "-c1"};
  const LoadRun without = load(flags);
  EXPECT_EQ(without.status, 3);
  EXPECT_THAT(without.err, AllOf(HasSubstr("offers no gRPC reflection"), HasSubstr("--protoset")));
  EXPECT_EQ(load(flags, {"--protoset=" + protoset})["/requests/valid"], 4);

  make_protoset(files.path("alone"), {"library.proto"});
  const LoadRun incomplete = load(flags, {"--protoset=" + files.path("alone")});
  EXPECT_EQ(incomplete.status, 2);
  EXPECT_THAT(incomplete.err, AllOf(HasSubstr("shelf.proto"), HasSubstr("--include_imports")));
}

}  // namespace
}  // namespace hello::e2e
