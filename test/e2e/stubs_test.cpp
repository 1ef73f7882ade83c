#include <filesystem>

#include "base/random.hpp"
#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

std::string stub(const std::string& path, const std::string& response) {
  return R"({"request": {"url": ")" + path + R"("}, "response": {)" + response + "}}";
}

class Stubs : public OverProtocols {
 protected:
  /// Writes a file of stubs, and returns the flag that names it.
  std::string write(const Arguments& stubs) const {
    std::string list;
    for (const std::string& each : stubs) list += (list.empty() ? "" : ",") + each;
    return "--stubs=" + folder.write("stubs.json", R"({"mappings": [)" + list + "]}");
  }

  TempFolder folder;
};
RUN_OVER_PROTOCOLS(Stubs, kHttp1, kHttp2);

TEST_P(Stubs, ServeTheManualsExample) {
  const HelloServer server({"--stubs=" + source_path("docs/examples/stubs"), "--num_threads=2"}, GetParam());
  const CurlResponse item = server.curl("/items/7");
  EXPECT_EQ(item.body, R"({"name":"Café table","price":49.90})");
  EXPECT_THAT(item.header, HasSubstr("content-type: application/json\r\n"));
  EXPECT_EQ(server.curl("/prices").body, "item,price\ntable,49.90\n");
  EXPECT_THAT(server.curl("/orders", {}, R"({"items": [1]})").header, HasSubstr("location: /orders/1\r\n"));
  const CurlResponse miss = server.curl("/orders", {}, R"({"items": []})");
  EXPECT_EQ(miss.status, 404);
  EXPECT_THAT(miss.body,
              HasSubstr(R"(shop.json:13, but the body does not match {"matchesJsonPath":"$.items[0]"})"));
  EXPECT_EQ(server.curl("/pay", {}, "").status, 503);
  EXPECT_EQ(server.curl("/pay", {}, "").body, "paid");
  EXPECT_EQ(server.curl("/echo", {}, "still here").body, "still here");
}

TEST_P(Stubs, ComeBeforeTheTestRoutesAndTakeTheServersOwnOnlyByName) {
  HelloServer server({write({R"({"request": {}, "response": {"status": 418, "headers": {"A": ["1", "2"]}}})",
                             stub("/metrics", R"("status": 503)")})},
                     GetParam());
  for (const char* path :
       {"/", "/echo", "/ack", "/bytes/1", "/events", "/ws", "/v1/chat/completions", "/hello.Echo/Echo"})
    EXPECT_EQ(server.curl(path).status, 418) << path;
  EXPECT_THAT(server.curl("/get").header, HasSubstr("a: 1\r\na: 2\r\n"));
  EXPECT_EQ(server.curl("/healthz").body, "ok\n");
  EXPECT_EQ(server.curl("/capabilities").status, 200);
  EXPECT_EQ(server.curl("/metrics").status, 503);
  const Outcome clash = run({hello_program(), "--port=0", "--control", write({stub("/control", "")})});
  EXPECT_EQ(clash.status, 2);
  EXPECT_THAT(clash.err, HasSubstr("--control serves /control"));
  EXPECT_EQ(
      HelloServer({write({stub("/a", "")}), "--noecho", "--fault=overload:1"}, GetParam()).curl("/a").status,
      503);
}

TEST_P(Stubs, KeepTheirPathsFromTheTestRoutes) {
  const HelloServer server(
      {write(
          {R"({"request": {"url": "/", "bodyPatterns": [{"equalTo": "right"}]}, "response": {"body": "hit"}})",
           stub("/get?page=1", "")})},
      GetParam());
  EXPECT_EQ(server.curl("/", {}, "right").body, "hit");
  const CurlResponse miss = server.curl("/", {}, "wrong");
  EXPECT_EQ(miss.status, 404);
  EXPECT_THAT(miss.body, HasSubstr(R"(the body does not match {"equalTo":"right"})"));
  EXPECT_THAT(server.curl("/get?page=2").body, HasSubstr("does not match /get?page=1"));
  EXPECT_EQ(server.curl("/echo", {}, "wrong").body, "wrong");
}

TEST_P(Stubs, StartDespiteOneThatCannotBeServed) {
  HelloServer server(
      {write({stub("/a", R"("proxyBaseUrl": "http://a.test")"), stub("/b", R"("body": "b")")})}, GetParam());
  const std::string place = "stubs.json: /mappings/0/response/proxyBaseUrl";
  EXPECT_THAT(server.process().err(), HasSubstr(place));
  EXPECT_EQ(server.curl("/a").status, 501);
  EXPECT_THAT(server.curl("/a").body, HasSubstr(place));
  EXPECT_EQ(server.curl("/b").body, "b");
}

TEST_P(Stubs, SendTheirOwnDate) {
  const HelloServer server(
      {write({stub("/a", R"("body": "a", "headers": {"date": "Mon, 01 Jan 2001 00:00:00 GMT"})")})},
      GetParam());
  const CurlResponse response = server.curl("/a");
  EXPECT_EQ(response.body, "a");
  EXPECT_THAT(response.header, HasSubstr(" 2001 00:00:00 "));
  EXPECT_EQ(response.header.find("date: "), response.header.rfind("date: "));
}

TEST_P(Stubs, MatchAGzippedBody) {
  const HelloServer server(
      {write(
          {R"({"request": {"url": "/a", "bodyPatterns": [{"equalToJson": {"item": 7}}]}, "response": {}})"})},
      GetParam());
  const auto status_for = [&](const std::string& body) {
    return server.curl("/a", {"-H", "Content-Encoding: gzip"}, body).status;
  };
  const auto gzipped = [&](const std::string& text) {
    return run({"gzip", "-c", folder.write("body", text)}).out;
  };
  EXPECT_EQ(status_for(gzipped(R"({"item":7})")), 200);
  EXPECT_EQ(status_for(gzipped(R"({"item":8})")), 404);
  EXPECT_EQ(status_for(R"({"item":7})"), 400);
  EXPECT_EQ(status_for(gzipped(std::string(17 << 20, ' '))), 413);
}

TEST_P(Stubs, WaitAndDribble) {
  const HelloServer server(
      {write(
          {stub("/late", R"("fixedDelayMilliseconds": 100)"),
           stub("/slow",
                R"("body": "abcdefg", "chunkedDribbleDelay": {"numberOfChunks": 3, "totalDuration": 150})"),
           stub(
               "/recorded",
               R"("base64Body": "YWJj", "headers": {"Transfer-Encoding": "chunked", "Connection": "keep-alive"})")})},
      GetParam());
  EXPECT_GE(time_of([&] { EXPECT_EQ(server.curl("/late").status, 200); }), 0.1);
  EXPECT_GE(time_of([&] { EXPECT_EQ(server.curl("/slow").body, "abcdefg"); }), 0.15);
  EXPECT_EQ(server.curl("/recorded").body, "abc");
  EXPECT_EQ(server.curl("/recorded", {"--raw"}).body, GetParam().http2 ? "abc" : "3\r\nabc\r\n0\r\n\r\n");
}

TEST_P(Stubs, BreakTheResponseInFourWays) {
  const Arguments faults = {"EMPTY_RESPONSE", "RANDOM_DATA_THEN_CLOSE", "MALFORMED_RESPONSE_CHUNK",
                            "CONNECTION_RESET_BY_PEER"};
  Arguments stubs;
  for (const std::string& fault : faults) stubs.push_back(stub("/" + fault, R"("fault": ")" + fault + '"'));
  const HelloServer server({write(stubs)}, GetParam());
  for (const std::string& fault : faults) EXPECT_NE(server.curl("/" + fault).curl.status, 0) << fault;
  if (GetParam().http2) return;
  const auto bytes_for = [&](const std::string& fault) {
    RawSocket socket = server.connect();
    socket.send("GET /" + fault + " HTTP/1.1\r\nHost: a\r\n\r\n");
    return socket.read_to_end();
  };
  EXPECT_THAT(server.curl("/" + faults[0]).curl.err, HasSubstr("Empty reply"));
  EXPECT_THAT(bytes_for(faults[1]), testing::StartsWith("]] this is not HTTP"));
  EXPECT_THAT(bytes_for(faults[2]),
              testing::AllOf(testing::StartsWith("HTTP/1.1 200"), HasSubstr("chunked\r\n\r\n]]")));
  EXPECT_THAT(server.curl("/" + faults[3]).curl.err, HasSubstr("reset"));
}

TEST_P(Stubs, ReloadOnSighupUnlessTheNewOnesAreBad) {
  HelloServer server({write({stub("/a", R"("body": "old")")})}, GetParam());
  write({stub("/a", R"("stauts": 200)")});
  server.process().signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return server.process().err().find("stauts") != std::string::npos; }));
  EXPECT_EQ(server.curl("/a").body, "old");
  write({stub("/a", R"("body": "new")")});
  server.process().signal(SIGHUP);
  EXPECT_TRUE(eventually([&] { return server.curl("/a").body == "new"; }));
}

TEST(StubFiles, AResponseUnderWayOutlivesAReload) {
  const TempFolder folder;
  const std::string body = Random(1).bytes(20 << 20);
  std::filesystem::create_directory(folder.path("__files"));
  folder.write("__files/large", body);
  HelloServer server(
      {"--num_threads=1", "--stubs=" + folder.write("a.json", stub("/a", R"("bodyFileName": "large")"))});
  RawSocket socket = server.connect();
  socket.send("GET /a HTTP/1.1\r\nHost: a\r\n\r\n");
  socket.read_through("\r\n\r\n");
  folder.write("__files/large", "new");
  server.process().signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return server.curl("/a").body == "new"; }));
  EXPECT_TRUE(socket.read(body.size()) == body);
}

TEST(StubFiles, BadOnesStopStartUp) {
  const TempFolder folder;
  const auto expect_refusal = [](const std::string& path, const std::string& cause) {
    const Outcome outcome = run({hello_program(), "--port=0", "--stubs=" + path});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  };
  expect_refusal("", "--stubs has an empty value");
  expect_refusal(folder.path("none"), "No such file");
  expect_refusal(folder.path(), "no .json file");
  expect_refusal(folder.write("a.json", stub("/a", R"("bodi": "a")")),
                 "a.json: /response/bodi: unknown member");
}

}  // namespace
}  // namespace hello::e2e
