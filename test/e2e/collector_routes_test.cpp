#include "base/files.hpp"

#include <filesystem>
#include "base/text.hpp"
#include "support/notifications.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Collector : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(Collector);

std::string gzip(const std::string& bytes) {
  return run({"gzip"}, bytes).out;
}

TEST_P(Collector, NegotiatesCapabilities) {
  const HelloServer server({"--encodings=json,cbor"}, GetParam());
  const CurlResponse plain = server.curl("/capabilities", {"-H", "Accept:"});
  EXPECT_THAT(plain.header,
              AllOf(HasSubstr("content-type: application/json\r\n"), HasSubstr("vary: accept")));
  EXPECT_THAT(nlohmann::json::parse(plain.body).at("receiver-capabilities").at("receiver-capability"),
              testing::IsSupersetOf({"urn:ietf:capability:https-notif-receiver:encoding:json",
                                     "urn:ietf:params:yang-notif:https-capability:encoding:cbor"}));
  EXPECT_THAT(plain.body, Not(HasSubstr("xml")));

  const CurlResponse cbor = server.curl(
      "/capabilities", {"-H", "Accept: application/json;q=0.5", "-H", "Accept: Application/YANG-data+CBOR"});
  EXPECT_THAT(cbor.header, HasSubstr("content-type: application/yang-data+cbor\r\n"));
  EXPECT_TRUE(
      nlohmann::json::from_cbor(cbor.body).contains("ietf-https-notif-transport:receiver-capabilities"));
  EXPECT_THAT(server.curl("/capabilities", {"-H", "Accept: application/xml"}).body,
              StartsWith("<receiver-capabilities><receiver-capability>urn:"));
  EXPECT_EQ(server.curl("/capabilities", {"-H", "Accept: text/html"}).status, 406);
}

TEST_P(Collector, StoresTheSameNotificationHoweverItIsSent) {
  HelloServer server({"--sink=stdout"}, GetParam());
  std::vector<std::pair<std::string, std::string>> sent;
  for (const std::string encoding : {"json", "xml", "cbor"}) {
    const std::string body = notification(7, encoding, "é");
    const CurlResponse response = relay(server, body, encoding);
    EXPECT_EQ(response.status, 204) << response.body;
    EXPECT_THAT(response.header, Not(HasSubstr("content-length")));
    EXPECT_EQ(relay(server, gzip(body), "YANG-Data+" + encoding + "; charset=\"UTF-8\"",
                    {"-H", "Content-Encoding: gzip", "-H", "Transfer-Encoding: chunked"})
                  .status,
              204);
    EXPECT_EQ(server.metric("hello_notifications_total{encoding=\"" + encoding + "\",outcome=\"accepted\"}"),
              2);
    sent.insert(sent.end(), 2, {encoding, body});
  }

  const auto records = parse_records(server.stop().out);
  ASSERT_EQ(records.size(), sent.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    nlohmann::json expected = {{"format", 1},
                               {"received", records[i].at("received")},
                               {"peer", "127.0.0.1"},
                               {"encoding", sent[i].first},
                               {"event_time", kEventTime},
                               {"event", "alarm"},
                               {"module", "m"},
                               {"payload", nlohmann::json::parse(notification(7, "json", "é"))}};
    if (sent[i].first != "json") expected["raw"] = to_base64(sent[i].second);
    EXPECT_EQ(records[i], expected);
    EXPECT_LT(
        std::chrono::system_clock::now() - parse_rfc3339(expected["received"].get<std::string>()).value(),
        10min);
  }
}

TEST_P(Collector, RefusesWithTheCauseAndStoresNothing) {
  HelloServer server({"--sink=stdout", "--encodings=json,xml", "--max_body_size=4KiB"}, GetParam());
  const auto expect = [](const CurlResponse& response, int status, const std::string& cause) {
    EXPECT_EQ(response.status, status);
    EXPECT_THAT(response.body, HasSubstr(cause));
    EXPECT_EQ(response.body.find('\n'), response.body.size() - 1);
  };
  const std::string large = notification(1, "json", std::string(5000, 'x'));
  expect(relay(server, "{\n  oops"), 400, "line 2, column 3");
  expect(relay(server, ""), 400, "empty");
  expect(relay(server, "<!DOCTYPE a><a/>", "xml"), 400, "DOCTYPE");
  expect(relay(server, large), 413, "--max_body_size");
  expect(relay(server, gzip(large), "json", {"-H", "Content-Encoding: gzip"}), 413, "--max_body_size");
  expect(relay(server, notification(1), "json", {"-H", "Content-Encoding: br"}), 415, "gzip");
  expect(relay(server, notification(1, "cbor"), "cbor"), 415, "application/yang-data+xml");
  expect(relay(server, notification(1), "x-www-form-urlencoded"), 415, "application/json");
  expect(server.curl("/relay-notifications", {}, notification(1)), 404, "relay-notifications");
  EXPECT_THAT(server.curl("/relay-notification").header,
              AllOf(HasSubstr(" 405"), HasSubstr("allow: post\r\n")));
  EXPECT_THAT(server.curl("/capabilities", {}, "x").header, HasSubstr("allow: get, head\r\n"));

  EXPECT_EQ(server.metric(R"(hello_notifications_total{encoding="json",outcome="invalid"})"), 2);
  EXPECT_EQ(server.metric(R"(hello_notifications_total{encoding="other",outcome="unsupported"})"), 1);
  const Outcome outcome = server.stop();
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, Not(HasSubstr("oops")));
}

TEST(CollectorConnection, AnswersPipelinedRequestsInOrderAndOutlivesRefusals) {
  const TempFolder files;
  const HelloServer server({"--sink=file:" + files.path("records")});
  const auto post = [](const std::string& path, const std::string& type, const std::string& body) {
    return "POST " + path + " HTTP/1.1\r\nHost: a\r\nContent-Type: " + type +
           "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
  };
  const std::string path = "/relay-notification";
  RawSocket socket = server.connect();
  socket.send(post(path, "application/json", notification(1)) + post(path, "application/json", "{") +
              post(path, "text/plain", "x") + post("/other", "text/plain", "x") +
              post("/capabilities", "text/plain", "x") +
              post(path, "application/xml", notification(2, "xml")));
  for (const int status : {204, 400, 415, 404, 405, 204}) EXPECT_EQ(socket.read_message().status, status);
  EXPECT_THAT(stored_ids(read_file(files.path("records"))), testing::ElementsAre(1, 2));
}

TEST(CollectorFlags, ThePrefixMovesBothRoutes) {
  HelloServer server({"--path_prefix=lab one/in/", "--noecho"});
  EXPECT_EQ(server.curl("/lab%20one/in/capabilities").status, 200);
  EXPECT_EQ(
      server
          .curl("/lab%20one/in/relay-notification", {"-H", "Content-Type: application/json"}, notification(1))
          .status,
      204);
  EXPECT_EQ(relay(server, notification(1)).status, 404);
}

TEST(CollectorFlags, WithNoSinkRecordsGoToStandardOutput) {
  const TempFolder files;
  const Process server({hello_program(), "--unix_socket=" + files.path("socket")});
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(files.path("socket")); }));
  const Outcome sent =
      run({"curl", "-qsf", "--unix-socket", files.path("socket"), "http://localhost/relay-notification",
           "-HContent-Type: application/json", "-d", notification(7)});
  EXPECT_EQ(sent.status, 0) << sent;
  EXPECT_EQ(nlohmann::json::parse(server.out())["payload"], nlohmann::json::parse(notification(7)));
}

TEST(CollectorFlags, OnlyItsOwnerCanReadANewRecordFile) {
  namespace fs = std::filesystem;
  const TempFolder files;
  const HelloServer fresh({"--sink=file:" + files.path("new")});
  const std::string shared = files.write("shared", "{torn");
  fs::permissions(shared, fs::perms{0640});
  const HelloServer existing({"--sink=file:" + shared});
  EXPECT_EQ(fs::status(files.path("new")).permissions(), fs::perms{0600});
  EXPECT_EQ(fs::status(shared + ".torn").permissions(), fs::perms{0600});
  EXPECT_EQ(fs::status(shared).permissions(), fs::perms{0640});
}

TEST(CollectorFlags, MistakesNameTheFlag) {
  for (const std::string flag :
       {"--sink=records.jsonl", "--sink=file:/no/such/folder/x", "--encodings=yaml", "--path_prefix=/a?b",
        "--yang_dir=/no/such/folder", "--auth_file=/no/such/file", "--tls_client_ca=ca.pem",
        "--kafka_config=properties", "--yang_invalid=mark", "--record_format=avro", "--spool=folder",
        "--max_spool_size=1MiB", "--yang_dir=192.0.2.7/8=.", "--yang_dir=192.0.2.0/24=", "--yang_dir==."}) {
    const Outcome outcome = run({hello_program(), "--port=0", flag});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(flag.substr(0, flag.find('='))));
  }
}

TEST(CollectorYang, ValidatesEventsInEveryEncoding) {
  const std::string flag = "--yang_dir=" + source_path("docs/examples/yang");
  const Outcome no_folder = run({hello_program(), "--port=0", flag + "/absent"});
  EXPECT_EQ(no_folder.status, 2);
  if (no_folder.err.find("HELLO_WITH_YANG") != std::string::npos) GTEST_SKIP() << "built without libyang";

  HelloServer server({flag, "--yang_invalid=refuse"});
  const auto statistics = [](const std::string& status) {
    return R"({"ietf-https-notif:notification":{"eventTime":")" + kEventTime +
           R"(","example-interfaces:statistics":{"sequence-number":"1","interface":[{"name":"e","oper-status":")" +
           status + R"("}]}}})";
  };
  EXPECT_EQ(relay(server, statistics("up")).status, 204);
  const CurlResponse wrong = relay(server, statistics("sideways"));
  EXPECT_EQ(wrong.status, 400);
  EXPECT_THAT(wrong.body, HasSubstr("/oper-status"));
  EXPECT_EQ(relay(server, notification(1, "cbor"), "cbor").status, 400);
  EXPECT_THAT(server.curl("/capabilities").body, HasSubstr("cbor"));

  // The larger is decoded off the event loop.
  HelloServer marking({flag, "--record_format=telemetry_message", "--sink=stdout"});
  EXPECT_EQ(relay(marking, statistics("sideways")).status, 204);
  EXPECT_EQ(relay(marking, statistics("sideways") + std::string(20'000, ' ')).status, 204);
  EXPECT_EQ(marking.metric(R"(hello_notifications_total{encoding="json",outcome="marked"})"), 2);
  const auto records = parse_records(marking.stop().out);
  ASSERT_EQ(records.size(), 2);
  for (const nlohmann::json& record : records) {
    const nlohmann::json& message = record.at("ietf-telemetry-message:message");
    EXPECT_EQ(message.at("telemetry-message-metadata").at("export-address"), "127.0.0.1");
    EXPECT_THAT(message.at("network-operator-metadata").dump(), HasSubstr("/oper-status"));
    EXPECT_EQ(message.at("payload"), nlohmann::json::parse(statistics("sideways")));
  }
}

}  // namespace
}  // namespace hello::e2e
