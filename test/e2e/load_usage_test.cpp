#include "base/files.hpp"
#include "base/version.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"
#include "support/scripted_server.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

void expect_exit(const Outcome& outcome, int status, const std::string& message) {
  EXPECT_EQ(outcome.status, status) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr(message));
}

TEST(Usage, MistakesNameTheFlagAndSendNothing) {
  const ScriptedServer server([](RawSocket&) {});
  const std::map<Arguments, std::string> mistakes = {
      {{"--num_conections=1"}, "did you mean --num_connections?"},
      {{"-c0"}, "--num_connections"},
      {{"-d", "soon"}, "--duration"},
      {{"--payload_size=17MiB"}, "--payload_size"},
      {{"--payload_size=1Mb"}, "1MiB"},
      {{"--workload=ehco"}, "echo, ack"},
      {{"--rate=1", "--stages=1s:1"}, "contradict"},
      {{"--arrival=poisson"}, "--rate"},
      {{"--target_port=1"}, "contradict"},
      {{"--tls"}, "contradict"},
      {{"-H", "no colon"}, "--header"},
      {{"-H", "A: b\r\nC: d"}, "line break"},
      {{"--body_file=/no/such/file"}, "/no/such/file"},
      {{"--body=x", "--payload_size=1"}, "--body"},
      {{"--threshold=p99"}, "--threshold"},
      {{"--shard=2/2"}, "--shard"},
      {{"--csv=/no/such/folder/out.csv"}, "/no/such/folder"},
      {{"stray"}, "unexpected argument 'stray'"},
      {{server.url("/other")}, "--targets"},
      {{"--json", R"({"a": 1})"}, "use --body"},
      {{"--json=[1]"}, "use --body"},
      {{"--json", "@order.json"}, "--body_file"},
      {{"-d", R"({"a": 1})"}, "use --body"},
      {{"-d", "a=1"}, "use --body"},
  };
  for (const auto& [flags, message] : mistakes) expect_exit(load({server.url()}, flags), 2, message);
  expect_exit(run({performance_program(), "tyr", "-n1", server.url()}), 2, "'tyr': it is no command");
  EXPECT_EQ(server.connections(), 0);
}

TEST(Usage, AnOutputReplacesOnlyAnEmptyFileOrItsOwnKind) {
  const TempFolder files;
  const std::string result = source_path("test/release/results/closed.json");
  const auto report = [&](const std::string& format, const std::string& file, const std::string& input) {
    return run({performance_program(), "report", input, "--" + format + "=" + files.path(file)}).status;
  };
  const Arguments formats{"json", "csv", "html", "hlog", "junit"};
  for (const std::string& written : formats) {
    files.write(written, "");
    ASSERT_EQ(report(written, written, result), 0);
    for (const std::string& format : formats)
      EXPECT_EQ(report(format, written, result), format == written ? 0 : 2) << format << " over " << written;
  }
  for (const char* format : {"csv", "html", "junit"}) {
    EXPECT_EQ(report(format, format, source_path("test/release/study")), 0) << format;
    EXPECT_EQ(report(format, format, result), 0) << format;
  }
  const std::string shard = files.write("shard", read_file(source_path("test/release/results/shard0.json")));
  expect_exit(run({performance_program(), "merge", shard, source_path("test/release/results/shard1.json"),
                   "--json=" + shard}),
              2, "one of the shards");
}

TEST(Usage, NoOutputReplacesAFileOfTheUser) {
  const ScriptedServer server([](RawSocket&) {});
  const TempFolder files;
  const std::string accounts = files.write("accounts.csv", "name\nada\n");
  const std::string scenario = files.write("shop.json", R"({"format": 1,
    "variables": {"user": {"csv": "accounts.csv"}}, "steps": [{"path": "/${user.name}"}]})");
  const std::string flags = files.write("run.flags", "-c1\n");
  const std::string ca = files.write("ca.pem", read_file(certificate("ca.pem")));
  const auto expect_kept = [&](const Arguments& inputs, const std::string& output, const std::string& path) {
    const std::string before = read_file(path);
    expect_exit(run(Arguments{performance_program(), "-n1", output, path} + inputs), 2,
                output + ": '" + path + "' holds something other");
    EXPECT_EQ(read_file(path), before);
  };
  expect_kept({"--scenario=" + scenario, server.url()}, "--json", files.path("./shop.json"));
  expect_kept({"--scenario=" + scenario, server.url()}, "--csv", accounts);
  expect_kept({"--body_file=" + scenario, server.url()}, "--html", scenario);
  expect_kept({"--flagfile=" + flags, server.url()}, "--junit", flags);
  expect_kept({"--ca_cert=" + ca, "https://127.0.0.1:" + std::to_string(server.port())}, "--hlog", ca);
  expect_kept({server.url()}, "--csv", accounts);
  expect_kept({"-X", "POST", server.url()}, "--json", files.write("body.json", R"({"item": 1})"));
  expect_exit(run({hello_program(), "--port=0", "--port_file=" + accounts}), 2, "holds something other");
  EXPECT_EQ(server.connections(), 0);
}

TEST(Usage, AnUnreachableTargetExits3WithAHint) {
  std::optional<HelloServer> server(std::in_place, Arguments{"--address=127.0.0.2"});
  const Outcome refused =
      load({"--target_host=127.0.0.3", "--target_port=" + std::to_string(server->port())});
  expect_exit(refused, 3, "Connection refused");
  EXPECT_THAT(refused.err, AllOf(HasSubstr("--address"), HasSubstr("firewall")));
  expect_exit(Load({server->url(), "-c500"}, {"prlimit", "--nofile=100:100"}).wait(), 3, "ulimit -n");
}

TEST(Usage, CertificatesAndNamesAreVerified) {
  const HelloServer server({"--address=::"}, kHttp1Tls);
  const std::string port = std::to_string(server.port());
  const std::string ca = "--ca_cert=" + certificate("ca.pem");
  expect_exit(load({"-n1", server.url()}), 3, "--ca_cert");
  expect_exit(load({"-n1", ca, "https://127.0.0.2:" + port}), 3, "mismatch");
  expect_exit(load({"-n1", ca, "--tls_server_name=other.test", server.url()}), 3, "mismatch");
  EXPECT_EQ(load({"-n1", "--insecure", "https://127.0.0.2:" + port}).status, 0);
  EXPECT_EQ(load({"-n1", ca, "https://[::1]:" + port}).status, 0);
  EXPECT_EQ(load({"-n1", ca, "--tls", "--target_port=" + port}).status, 0);
}

TEST(Usage, TheWrongSchemeIsExplained) {
  const HelloServer plain;
  expect_exit(load({"-n1", "--tls", "--target_port=" + std::to_string(plain.port())}), 3, "plain HTTP");
  const HelloServer secure({}, kHttp1Tls);
  const LoadRun run = load({"-n1", "--target_port=" + std::to_string(secure.port())});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("HTTPS"));
  expect_exit(load({"-n1", "--workload=publish", "--target_port=" + std::to_string(secure.port())}), 3,
              "write https://");
}

TEST(Usage, TheRequestIsWhatWasAsked) {
  std::string header;
  std::string body;
  int port = 0;
  {
    const ScriptedServer server([&](RawSocket& socket) {
      const RawResponse request = socket.read_message();
      header = request.header;
      body = request.body;
      socket.send("HTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\n");
    });
    port = server.port();
    const LoadRun run = load({"-t2", "-c", "1", "-n1", "-M", "put", "-HA: 1", "-H", "A:2", "--user=me:sésame",
                              "--body=hi", "--expect_status=201", server.url("/a b?c=d#e")});
    EXPECT_EQ(run.status, 0) << run;
    EXPECT_EQ(run.result["checked"], "status");
  }
  EXPECT_EQ(
      header,
      "PUT /a%20b?c=d HTTP/1.1\r\nHost: 127.0.0.1:" + std::to_string(port) +
          "\r\nA: 1\r\nA: 2\r\nAuthorization: Basic bWU6c8Opc2FtZQ==\r\nUser-Agent: hello-performance/" +
          std::string(version()) +
          "\r\nContent-Type: text/plain\r\n"
          "Content-Length: 2\r\n\r\n");
  EXPECT_EQ(body, "hi");
}

TEST(Usage, SecretsStayOutOfResultsEvenIfTheServerRepeatsThem) {
  const ScriptedServer server([](RawSocket& socket) {
    socket.read_message();
    socket.send(
        "HTTP/1.1 401 No\r\n\r\n\x1b[2Jbad: hunter22 crumb=oatmeal tok-12345 {\"access_token\": \"fresh1\"}");
  });
  const LoadRun run = load(
      {"-n1", "-c1", "--user=me:hunter22", "-H", "Cookie: crumb=oatmeal", server.url("/?token=tok-12345")});
  EXPECT_THAT(run.out, HasSubstr("\\x1b[2Jbad: ***"));
  for (const char* secret : {"hunter22", "oatmeal", "tok-12345", "bWU6aHVudGVy", "fresh1"}) {
    EXPECT_THAT(run.out + run.err + run.result.dump(), Not(HasSubstr(secret)));
  }
}

TEST(Usage, JsonOnStandardOutputMovesTheReport) {
  const HelloServer server;
  const Outcome outcome = run({performance_program(), "-n3", "--json=-", server.url()});
  EXPECT_EQ(nlohmann::json::parse(outcome.out)["requests"]["valid"], 3);
  EXPECT_THAT(outcome.err, HasSubstr("Request rate"));
}

}  // namespace
}  // namespace hello::e2e
