// The headers and the body that the generator sends.

#include <gmock/gmock.h>

#include "support/client_checks.hpp"
#include "support/recording_server.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Headers, ThoseThatAreTrueWork) {
  RecordingServer server;
  const auto sent = [&](const Arguments& flags) {
    expect_valid(load({server.url("/a?b"), "-n1", "-c1"}, flags), 1);
    return server.take_bytes();
  };
  EXPECT_THAT(sent({}), HasSubstr("\r\nUser-Agent: hello-performance/"));
  EXPECT_THAT(sent({"-H", "user-agent: mine"}), AllOf(HasSubstr("agent: mine\r\n"), Not(HasSubstr("hello"))));
  EXPECT_EQ(sent({"-H:authority: shop.test", "-H:method: DELETE", "-H:path: /a?b", "-H:scheme: http", "-H",
                  "content-length: 0\r", "-HUser-Agent:"}),
            "DELETE /a?b HTTP/1.1\r\nHost: shop.test\r\nContent-Length: 0\r\n\r\n");
  EXPECT_THAT(sent({"--body=zoë", "-HContent-Length: 4"}),
              testing::EndsWith("plain\r\nContent-Length: 4\r\n\r\nzoë"));
  EXPECT_THAT(sent({"--body=hi", "-HTransfer-Encoding: chunked"}),
              testing::EndsWith("plain\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"));

  const TempFolder files;
  const std::string scenario = files.write("s.json", R"({"format": 1, "steps": [
    {"path": "/1", "body": "hi", "headers": {":method": "PUT", ":authority": "shop.test", ":path": "/1",
                                             ":scheme": "http", "Content-Length": "2", "Connection": "close"}},
    {"path": "/2", "body": "ho", "headers": {"Host": "b", "Transfer-Encoding": "chunked", "User-Agent": "",
                                             "Connection": "keep-alive"}}]})");
  const int before = server.connections();
  expect_valid(load({server.url(), "-n2", "-c1", "-HUser-Agent: mine", "--scenario=" + scenario}), 2);
  EXPECT_EQ(server.take_bytes(),
            "PUT /1 HTTP/1.1\r\nHost: shop.test\r\nUser-Agent: mine\r\nContent-Length: 2\r\nConnection: "
            "close\r\n\r\nhi"
            "POST /2 HTTP/1.1\r\nHost: b\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nho\r\n0\r\n\r\n");
  EXPECT_GE(server.connections() - before, 2);
}

TEST(Headers, ThoseThatAreFalseAreRefused) {
  const RecordingServer server;
  const TempFolder files;
  int count = 0;
  const auto step = [&](const std::string& members) {
    return "--scenario=" +
           files.write(std::to_string(++count),
                       R"({"format": 1, "variables": {"id": {"uuid": true}}, "steps": [{"path": "/", )" +
                           members + "}]}");
  };
  const std::pair<Arguments, std::string> mistakes[] = {
      {{"--body=zoë", "-HContent-Length: 3"}, "Content-Length says 3, but the body has 4 bytes"},
      {{"--payload_size=10", "-HContent-Length: 2000"}, "has 10 bytes"},
      {{"-HContent-Length: 0", "-HTransfer-Encoding: chunked"}, "contradict"},
      {{"-HTransfer-Encoding: gzip"}, "can only be chunked"},
      {{"-H:method: GET", "-MPUT"}, ":method says GET"},
      {{"-H:scheme: https"}, ":scheme says https"},
      {{"-H:path: /?password=" + kPassword}, ":path differs"},
      {{"-H:authority: a", "-HHost: b"}, "contradict"},
      {{"-H:status: 200"}, "but no :status"},
      {{step(R"("body": "hi", "headers": {"Content-Length": "3"})")}, "has 2 bytes"},
      {{step(R"("body": "${id}", "headers": {"Content-Length": "5"})")}, "leave out Content-Length"},
      {{step(R"("headers": {":path": "/other"})")}, ":path differs"},
      {{step(R"("headers": {"Proxy-Authorization": "x"})"), "--proxy=" + server.url()},
       "could reach the server"}};
  for (const auto& [flags, words] : mistakes) expect_refusal(load({server.url(), "-n1"}, flags), 2, words);
  EXPECT_EQ(server.connections(), 0);
}

TEST(Body, ComesFromStandardInput) {
  RecordingServer server;
  const std::string body("a\r\n\0\xff", 5);
  const Arguments flags{server.url(), "-n1", "-c1", "--body_file=-"};
  EXPECT_EQ(run(Arguments{performance_program()} + flags, body).status, 0);
  EXPECT_THAT(server.take_bytes(), testing::EndsWith("\r\n\r\n" + body));
  expect_refusal(run(Arguments{performance_program()} + flags), 2, "standard input is empty");

  const TempFolder files;
  const Outcome study = run(Arguments{"sh", "-c", R"(printf piped | "$@")", "sh", performance_program(),
                                      "study", "--vary=method=PUT,POST", "--out=" + files.path("out")} +
                            flags);
  EXPECT_EQ(study.status, 0) << study;
  EXPECT_THAT(server.take_bytes(), AllOf(HasSubstr("pipedPOST"), testing::EndsWith("piped")));
}

}  // namespace

}  // namespace hello::e2e
