#include <thread>

#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

std::string post(const std::string& target, const std::string& body, const std::string& more_fields = "") {
  return "POST " + target + " HTTP/1.1\r\nHost: x\r\n" + more_fields +
         "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

class Http1 : public OverProtocols {};
RUN_OVER_PROTOCOLS(Http1, kHttp1, kHttp1Tls);

TEST_P(Http1, PipelinedRequestsWaitTogetherAndAreAnsweredInOrder) {
  const HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  std::string requests;
  for (int i = 0; i < 100; ++i) requests += post("/?lag=" + std::to_string(600 - i), std::to_string(i));
  const double seconds = time_of([&] {
    client.send(requests);
    for (int i = 0; i < 100; ++i) EXPECT_EQ(client.read_message().body, std::to_string(i));
  });
  EXPECT_GE(seconds, 0.6);
  EXPECT_LT(seconds, 20) << "one after another they would take 55 s";
}

TEST_P(Http1, APipelineDeeperThanTheLimitIsServedWhole) {
  const HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  std::string requests;
  for (int i = 0; i < 3000; ++i) requests += post("/?lag=20", std::to_string(i));
  client.send(requests);
  client.end_output();
  for (int i = 0; i < 3000; ++i) ASSERT_EQ(client.read_message().body, std::to_string(i));
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_P(Http1, ACloseThatComesWithARequestIsNoticed) {
  const HelloServer server({"--idle_timeout=10m"}, GetParam());
  for (const int earlier_requests : {0, 10}) {
    RawSocket client = server.connect();
    for (int i = 0; i < earlier_requests; ++i) {
      client.send(post("/", ""));
      client.read_message();
    }
    client.cork();
    client.send(post("/", "last"));
    client.end_output();
    EXPECT_THAT(client.read_to_end(), testing::EndsWith("last"));
  }
}

TEST_P(Http1, Version10ClosesUnlessAskedNotTo) {
  const HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  client.send("GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET http://x/echo HTTP/1.0\r\n\r\n");
  EXPECT_THAT(client.read_message().header, HasSubstr("Connection: keep-alive"));
  EXPECT_EQ(client.read_message().status, 200);
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_P(Http1, HeadHasALengthButNoBody) {
  const HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  client.send("HEAD /bytes/5 HTTP/1.1\r\nHost: x\r\n\r\n" + post("/", "next"));
  EXPECT_THAT(client.read_message(false).header, HasSubstr("Content-Length: 5\r\n"));
  EXPECT_EQ(client.read_message().status, 200);
}

TEST_P(Http1, ExpectContinue) {
  const HelloServer server({"--max_body_size=10"}, GetParam());
  RawSocket client = server.connect();
  const std::string header = "POST / HTTP/1.1\r\nHost: x\r\nExpect: 100-Continue\r\nContent-Length: ";
  client.send(header + "2\r\n\r\n");
  EXPECT_EQ(client.read_message().status, 100);
  client.send("hi");
  EXPECT_EQ(client.read_message().body, "hi");
  client.send(header + "11\r\n\r\n");
  EXPECT_EQ(client.read_message().status, 413);
  EXPECT_EQ(client.read_to_end(), "");
}

TEST_P(Http1, BytesMayTrickleIn) {
  const HelloServer server({}, GetParam());
  RawSocket client = server.connect();
  for (const char c :
       "POST / HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n2;a=b\r\nhi\r\n0\r\n"
       "Connection: close\r\n\r\n"sv) {
    client.send({&c, 1});
    std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(client.read_message().body, "hi");
  client.send(post("/", "a trailer cannot close the connection"));
  EXPECT_EQ(client.read_message().status, 200);
}

TEST_P(Http1, AmbiguousRequestsGet400AndAClose) {
  const HelloServer server({}, GetParam());
  for (const std::string rest : {
           "1.1\r\n\r\n",
           "1.1\r\nHost: a\r\nHost: a\r\n\r\n",
           "1.1\r\nHost: a b\r\n\r\n",
           "1.1\r\nHost: x\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab",
           "1.1\r\nHost: x\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
           "1.1\r\nHost: x\r\nTransfer-Encoding: gzip\r\n\r\n",
           "1.1\r\nHost: x\r\nTransfer-Encoding: chunked, gzip\r\nContent-Length: 0\r\n\r\n",
           "1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
           "1.1\r\nHost: x\r\nA: b\r\n c\r\n\r\n",
           "1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
       }) {
    RawSocket client = server.connect();
    client.send(post("/?lag=5", "first") + "POST / HTTP/" + rest + post("/", "smuggled"));
    EXPECT_EQ(client.read_message().body, "first");
    const RawResponse refusal = client.read_message();
    EXPECT_EQ(refusal.status, 400) << rest;
    EXPECT_THAT(refusal.header, HasSubstr("Connection: close"));
    EXPECT_EQ(client.read_to_end(), "");
  }
}

TEST_P(Http1, TheConnectionOutlivesARefusedBody) {
  const HelloServer server({"--max_body_size=1000"}, GetParam());
  RawSocket client = server.connect();
  client.send(post("/", std::string(3'000'000, 'x')) + post("/nowhere", "body") + post("/", "still here"));
  EXPECT_EQ(client.read_message().status, 413);
  EXPECT_EQ(client.read_message().status, 404);
  EXPECT_EQ(client.read_message().body, "still here");
}

TEST(OddRequests, EachGetsItsAnswer) {
  const HelloServer server;
  for (const auto& [request, status] : {std::pair("OPTIONS * HTTP/1.1\r\nHost: x\r\n\r\n", 200),
                                        {"GET * HTTP/1.1\r\nHost: x\r\n\r\n", 400},
                                        {"GET echo HTTP/1.1\r\nHost: x\r\n\r\n", 400},
                                        {"CONNECT localhost:1 HTTP/1.1\r\nHost: x\r\n\r\n", 501},
                                        {"GET / \r\n\r\n", 400},
                                        {"GET / H\r\n\r\n", 400},
                                        {"GET /\r\n\r\n", 400},
                                        {"GET / HTTP/1.1\r\nHost: x\n\n", 400},
                                        {"GET / \n\n", 400}}) {
    RawSocket socket = server.connect();
    socket.send(request);
    EXPECT_EQ(socket.read_message().status, status) << request;
  }
}

TEST(OddRequests, A205HasNoBody) {
  const HelloServer server({}, kHttp2);
  RawSocket socket(server.port());
  socket.send("GET /?status=205 HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n");
  EXPECT_THAT(socket.read_to_end(),
              testing::AllOf(testing::HasSubstr("Content-Length: 0\r\n"), testing::EndsWith("\r\n\r\n")));
  const CurlResponse over_http2 = server.curl("/?status=205");
  EXPECT_EQ(over_http2.status, 205);
  EXPECT_EQ(over_http2.body, "");
}

}  // namespace
}  // namespace hello::e2e
