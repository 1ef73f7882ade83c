// gRPC in both programs against Python's grpcio, and with nginx in between.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "support/grpc.hpp"
#include "support/journeys.hpp"
#include "support/load_run.hpp"
#include "support/nginx.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string first_failure(const LoadRun& run, const std::string& cause) {
  return run.result.value("/first_failures"_json_pointer / cause / "got",
                          "no " + cause + ": " + run.out + run.err);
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
    make_protoset(protoset,
                  {"--include_imports", "library.proto", "standard.proto", "card.proto", "echo.proto"});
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
    if (path == kGrpcRepeat) types = json::array({"hello.RepeatRequest", "hello.RepeatReply"});
    if (path.starts_with(kGrpcHealth))
      types = json::array({"standard.HealthQuestion", "standard.HealthAnswer"});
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

TEST_F(Grpcio, AJourneyCallsItWithValuesFromEarlierReplies) {
  const std::string journey = round_flag(files, R"(
    local book = user:call{call = "library.Library/Find", json = {title = "Emma"}}:json()
    local books = user:call{call = "library.Library/List", json = {title = book.title, limit = book.pageCount}}:json()
    user:check("books", #books == 7 and books[7].title == "Emma")
    user:call{call = "library.Library/Find", json = {title = "lost"}})");
  const Arguments job{"http://" + serve({"v1alpha"}), "--http2", "-c1", "-n3", journey};
  for (const Arguments& schema : {Arguments{}, Arguments{"--protoset=" + protoset}}) {
    const LoadRun run = load(job, schema);
    EXPECT_EQ(run["/requests/valid"], 2) << run;
    EXPECT_THAT(first_failure(run, "grpc_status"), HasSubstr("100% lost"));
  }
}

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
    const json got =
        call(target,
             {request(kGrpcEcho, text(100'000)), request(kGrpcRepeat, R"({"text": "é", "count": 2})"),
              request(kGrpcHealth + "Check", "{}"), request(reflection_path("v1"), questions),
              request(reflection_path("v1alpha"), questions),
              request(kGrpcHealth + "Check", R"({"service": "100% é"})"), request("/hello.Echo/Shout", "{}"),
              request(kGrpcEcho, text(1000), R"({"gzip": true})"), request(kGrpcEcho, text(210'000))});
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
  const json got = call(server.url_flags("/"),
                        {request(reflection_path("v1"), questions, as("alice:wrong")),
                         request(reflection_path("v1"), questions, as("alice:open: sesame")),
                         request(reflection_path("v1"), questions), request(kGrpcEcho, "{}"),
                         request(kGrpcHealth + "Watch", "{}"), request(kGrpcHealth + "Check", "{}")});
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
                 json::array({request(kGrpcHealth + "Watch", "{}")}).dump());
  ASSERT_TRUE(eventually([&] { return client.err().find("reply") != std::string::npos; })) << client.err();
  const Outcome stopped = server.stop();
  EXPECT_EQ(stopped.status, 0);
  EXPECT_THAT(stopped.err, Not(HasSubstr("still busy")));
  const json got = json::parse(client.wait().out)[0];
  EXPECT_EQ(got["replies"], json::parse(R"([{"status": 1}, {"status": 2}])"));
  EXPECT_EQ(error(got), "UNAVAILABLE: the server is shutting down");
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

TEST_F(Grpcio, ItsCompressedRepliesAreDecoded) {
  const std::string address = serve({"v1"});
  const std::string title(2000, 'a');
  for (const std::string method : {"Find", "List"}) {
    const LoadRun run =
        load({address, "--call=library.Library/" + method, "-n4", "-c1", "--expect_body_contains=" + title,
              "--body=" + json{{"title", title}, {"limit", 2}}.dump(), "-H", "grpc-accept-encoding: gzip"});
    EXPECT_EQ(run["/requests/valid"], 4) << run;
  }
}

TEST_F(Grpcio, ReflectionIsAskedForTheTypeInAnAny) {
  const Arguments flags{serve({"v1"}), "--call=library.Library/Return", "-n4", "-c2"};
  const auto enclosing = [](const std::string& type) {
    return R"(--body={"enclosed": {"@type": "type.googleapis.com/)" + type + R"(", "reader": "ann"}})";
  };
  EXPECT_EQ(load(flags, {enclosing("card.Card"), R"(--expect_body_contains="reader":"ann")"}).status, 0);
  EXPECT_EQ(load(flags, {R"(--expect_body_contains="reader":"bo")"}).status, 0);
  const LoadRun unknown = load(flags, {enclosing("card.Lost")});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("card.Lost"));
}

TEST_F(Grpcio, ASchemaWithEditionsNeedsANewerProtobuf) {
  // A set with one file, which has only a name, the service S and the syntax.
  const std::string set = files.write("editions",
                                      "\x0a\x18\x0a\x07new.pro2\x03\x0a\x01Sb\x08"
                                      "editions");
  const LoadRun run = load({serve({}), "--call=S/Find", "-n1", "--protoset=" + set});
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("is written with editions, which need a newer protobuf"));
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
