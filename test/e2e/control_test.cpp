#include <nlohmann/json.hpp>

#include "support/hand_client.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

CurlResponse put(const HelloServer& server, const std::string& body) {
  return server.curl("/control", {"-X", "PUT"}, body);
}

json get(const HelloServer& server, const std::string& target, const Arguments& options = {}) {
  return json::parse(server.curl(target, options).body);
}

class Control : public OverProtocols {};
RUN_OVER_PROTOCOLS(Control, kHttp1, kHttp2Tls);

TEST_P(Control, AChangeHoldsAtOnceOnEveryThreadAndKeepsTheRest) {
  const HelloServer server({"--control", "--echo_request_lag=0.5"}, GetParam());
  HandClient first(server, GetParam());
  HandClient second(server, GetParam());
  for (const bool is_overloaded : {true, false, true, false}) {
    EXPECT_EQ(put(server, is_overloaded ? R"({"fault": "overload:100%"})" : R"({"fault": ""})").status, 200);
    for (HandClient* client : {&first, &second}) {
      client->socket.send(client->header("GET", "/"));
      EXPECT_THAT(client->read_body(), HasSubstr(is_overloaded ? "overloaded" : "Hello"));
    }
  }
  EXPECT_EQ(get(server, "/control")["echo_request_lag"], 0.5);
  put(server, R"({"echo_request_lag": 300})");
  EXPECT_GE(time_of([&] { server.curl("/"); }), 0.3);

  // An hour's lag on /control itself would leave no way back.
  put(server,
      "\xEF\xBB\xBF"
      R"({"echo_request_lag": "60m", "echo_lag_distribution": "lognormal:0.5",
                  "message_interval": 20, "fault": "drop:0.25, reset:1%"})");
  const json expected = {{"echo_request_lag", 3'600'000},
                         {"echo_lag_distribution", "lognormal:0.5"},
                         {"message_interval", 20},
                         {"fault", "reset:0.01,drop:0.25"}};
  EXPECT_EQ(get(server, "/control"), expected);
  EXPECT_EQ(json::parse(put(server, expected.dump()).body), expected);
}

TEST_P(Control, ListsWhatWasSent) {
  const HelloServer server({"--control"}, GetParam());
  server.curl("/echo?a=%20b", {"-H", "X-Tag: 1", "-H", "x-tag: \xff", "-H", "Authorization: Bearer t"},
              "grüß");
  server.curl("/nothing", {"-X", "PATCH"}, "sent to the wrong place");
  server.curl("/", {}, std::string(100'000, '\xff'));
  server.curl("/healthz");
  const json listed = get(server, "/control/requests");
  ASSERT_EQ(listed["total"], 3);
  const json& first = listed["requests"][0];
  EXPECT_EQ(first["method"], "POST");
  EXPECT_EQ(first["path"], "/echo");
  EXPECT_EQ(first["query"], "a=%20b");
  EXPECT_EQ(first["headers"]["x-tag"], "1, \uFFFD");
  EXPECT_EQ(first["headers"]["authorization"], "Bearer t");
  EXPECT_EQ(first["body"], "grüß");
  EXPECT_EQ(first["peer"], "127.0.0.1");
  EXPECT_EQ(listed["requests"][1]["body"], "sent to the wrong place");
  EXPECT_EQ(listed["requests"][2]["body_size"], 100'000);
  EXPECT_EQ(listed["requests"][2]["body_base64"], std::string(87'381, '/') + "w==");

  EXPECT_EQ(server.curl("/control/requests", {"-X", "DELETE"}).status, 204);
  EXPECT_EQ(get(server, "/control/requests"), (json{{"total", 0}, {"requests", json::array()}}));
}

TEST_P(Control, WithoutCredentialsRefusesOtherNamesAndProxies) {
  const HelloServer server({"--control"}, GetParam());
  for (const char* path : {"/control", "/control/requests"}) {
    for (const char* header : {"Host: localhost", "Host: LOCALHOST:1", "Host: [::1]:80", "Host: 192.0.2.1"})
      EXPECT_EQ(server.curl(path, {"-H", header}).status, 200) << header;
    for (const char* header : {"Host: other.test", "Host: localhost.other.test", "Host: 127.0.0.1.other.test",
                               "X-Forwarded-For: 192.0.2.1"})
      EXPECT_EQ(server.curl(path, {"-H", header}).status, 403) << header;
  }
  EXPECT_THAT(
      server.curl("/control", {"-X", "PUT", "-H", "Host: other.test"}, R"({"fault": "reset:1"})").body,
      HasSubstr("--auth_file"));
  EXPECT_EQ(get(server, "/control")["fault"], "");
}

TEST(ControlRoutes, NeedCredentialsForAnotherMachine) {
  const Arguments private_network = {"unshare", "--map-root-user", "--net",
                                     "--pid",   "--fork",          "--kill-child"};
  if (run(private_network + Arguments{"true"}).status != 0)
    GTEST_SKIP() << "user namespaces are not allowed here";
  const TempFolder files;
  files.write("users", "alice:$2y$04$Cg/WllaidCbi3rSoIan9hex.Be.AD0cxy/8CrHbobHXoLd4SUrQF.\n");
  const Outcome outcome = run(private_network + Arguments{"sh", "-ec", R"(
    cd "$1"; PATH=$PATH:/usr/sbin; ip link set lo up; ip address add 192.0.2.1/32 dev lo
    "$0" --control --address=192.0.2.1 --port=81 --port_file=open &
    "$0" --control --address=192.0.2.1 --port=82 --port_file=guarded --auth_file=users &
    until test -s open -a -s guarded; do sleep 0.05; done
    for port in 81 82; do
      curl -qs --noproxy '*' -o body -w '%{http_code} ' -u 'alice:open: sesame' -H 'Host: localhost' 192.0.2.1:$port/control/requests
    done)",
                                                          hello_program(), files.path()});
  EXPECT_EQ(outcome.out, "403 200 ") << outcome;
}

TEST(ControlRoutes, ListTextAsTextWhereverItIsCut) {
  const HelloServer server({"--control"});
  for (std::size_t kept = 1; kept <= 3; ++kept) {
    const std::string start((64 << 10) - kept, 'a');
    server.curl("/", {}, start + "\U0001F600");
    EXPECT_TRUE(get(server, "/control/requests")["requests"].back()["body"] == start) << kept;
  }
  server.curl("/", {}, "a\xf0");
  EXPECT_EQ(get(server, "/control/requests")["requests"].back()["body_base64"], "YfA=");
}

TEST(ControlRoutes, ChangeThePaceAndTheFaultsOfMessages) {
  const HelloServer server({"--control"});
  put(server, R"({"message_interval": 100})");
  EXPECT_GE(time_of([&] { server.curl("/events?count=4"); }), 0.3);
  put(server, R"({"message_interval": 0, "fault": "drop:1"})");
  server.curl("/events?count=4");
  EXPECT_EQ(server.metric(R"(hello_faults_total{kind="drop"})"), 1);
}

TEST(ControlRoutes, TheListIsBoundedInNumberAndSize) {
  const HelloServer server({"--control"});
  ASSERT_EQ(load(server.target_flags(), {"-n1100", "--payload_size=10"}).status, 0);
  server.curl("/last");
  const json many = get(server, "/control/requests");
  EXPECT_EQ(many["total"], 1101);
  EXPECT_EQ(many["requests"].size(), 1000U);
  EXPECT_EQ(many["requests"].back()["path"], "/last");

  const std::string padding = "X-Padding: " + std::string(30'000, 'x');
  ASSERT_EQ(load(server.url_flags("/"), {"-n300", "-H", padding}).status, 0);
  EXPECT_LE(server.curl("/control/requests").body.size(), (8 << 20) + 100'000);
}

TEST(ControlRoutes, ABadChangeIsNamedAndChangesNothing) {
  const HelloServer server({"--control"});
  const json before = get(server, "/control");
  for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"fault": "reset:1", "lag": 5})", "'lag' is not one of echo_request_lag"},
           {R"({"fault": "reset:1", "echo_request_lag": -1})", "echo_request_lag: "},
           {R"({"echo_request_lag": 1e999})", "not valid JSON"},
           {R"({"message_interval": "2h"})", "one hour"},
           {R"({"fault": {"reset": 1}})", "fault: give a string"},
           {R"({"fault": "reset:0.6,stall:0.6"})", "more than 1"},
           {"fault=reset:1", "not valid JSON"},
           {"[]", "object"},
           {std::string(5000, '['), "limit of 4"}}) {
    const CurlResponse refusal = put(server, body);
    EXPECT_EQ(refusal.status, 400) << body;
    EXPECT_THAT(refusal.body, HasSubstr(cause));
  }
  EXPECT_EQ(get(server, "/control"), before);
}

TEST(ControlRoutes, AreOffByDefaultGuardedAndClosedToOtherOrigins) {
  const TempFolder files;
  const std::string alice = "alice:$2y$04$Cg/WllaidCbi3rSoIan9hex.Be.AD0cxy/8CrHbobHXoLd4SUrQF.\n";
  const Arguments as_alice = {"-u", "alice:open: sesame", "-H", "Origin: http://localhost"};
  const HelloServer plain;
  const HelloServer server({"--control", "--auth_file=" + files.write("users", alice)});
  for (const std::string path : {"/control", "/control/requests"}) {
    EXPECT_EQ(plain.curl(path).status, 404);
    for (const auto& [method, status] : {std::pair("GET", 200), {"OPTIONS", 405}, {"POST", 405}}) {
      EXPECT_EQ(server.curl(path, {"-X", method}).status, 401);
      const CurlResponse response = server.curl(path, as_alice + Arguments{"-X", method});
      EXPECT_EQ(response.status, status);
      EXPECT_THAT(response.header, Not(HasSubstr("access-control")));
    }
  }
  EXPECT_EQ(put(server, R"({"fault": "reset:1"})").status, 401);
  EXPECT_EQ(server.curl("/", as_alice).status, 200);
  EXPECT_EQ(get(server, "/control/requests", as_alice)["requests"][0]["headers"]["authorization"],
            "(hidden)");
}

}  // namespace
}  // namespace hello::e2e
