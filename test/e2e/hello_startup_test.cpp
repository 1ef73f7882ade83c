#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.hpp"
#include "support/notifications.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

void expect_no_start(const Arguments& flags, int status, const std::string& cause) {
  const Outcome outcome = run(Arguments{hello_program(), "--port=0"} + flags);
  EXPECT_EQ(outcome.status, status) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr(cause));
}

TEST(Startup, HelpShowsOnlyOurFlags) {
  const Outcome help = run({hello_program(), "--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("--echo_request_lag"));
  EXPECT_THAT(help.out, Not(HasSubstr("logbufsecs")));
  EXPECT_THAT(run({hello_program(), "--version"}).out, testing::StartsWith("hello "));
}

TEST(Startup, BadUsageNamesTheFlag) {
  expect_no_start({"--echo_lag=5"}, 2, "unknown flag --echo_lag");
  expect_no_start({"--lag=5"}, 2, "did you mean --echo_request_lag?");
  expect_no_start({"--tls"}, 2, "did you mean --tls_cert?");
  expect_no_start({"--address=127.0.0.1:80"}, 2, "give the port with --port");
  expect_no_start({"--port=70000"}, 2, "--port");
  expect_no_start({"--echo_request_lag=-1"}, 2, "--echo_request_lag");
  expect_no_start({"--fault=corupt:0.1"}, 2, "corrupt");
  expect_no_start({"--fault=reset:0.6,stall:0.6"}, 2, "more than 1");
  expect_no_start({"--fault=reset:0.1", "--noecho"}, 2, "contradict");
  expect_no_start({"8080"}, 2, "unexpected argument");
}

TEST(Startup, APortInUseStopsIt) {
  const HelloServer first;
  expect_no_start({"--port=" + std::to_string(first.port())}, 1, "Address already in use");
}

TEST(Startup, BadKeysStopIt) {
  const std::string cert = "--tls_cert=" + certificate("server.pem");
  expect_no_start({cert}, 2, "--tls_key");
  expect_no_start({cert, "--tls_key=/no/such.key"}, 2, "/no/such.key': No such file");
  expect_no_start({cert, "--tls_key=" + certificate("client.key")}, 2, "does not match");
  expect_no_start({cert, "--tls_key=" + certificate("server.pem")}, 2, "no PEM private key");
}

TEST(Startup, CertificatesMayComeFromAWindowsEditor) {
  const TempFolder files;
  std::string pem = "\xef\xbb\xbf";
  for (const char c : read_file(certificate("server.pem"))) pem += c == '\n' ? " \r\n"s : std::string(1, c);
  EXPECT_EQ(HelloServer({"--tls_cert=" + files.write("cert.pem", pem)}, kHttp1Tls).curl("/").status, 200);
}

TEST(Startup, ExtraNamesGoIntoTheCertificate) {
  const TempFolder files;
  ASSERT_EQ(run({source_path("certs/make-certs"), "--out=" + files.path(), "lab.test", "127.0.0.9"}).status,
            0);
  const Outcome names =
      run({"openssl", "x509", "-noout", "-ext", "subjectAltName", "-in", files.path("server.pem")});
  EXPECT_THAT(names.out, HasSubstr("IP Address:0:0:0:0:0:0:0:1, DNS:lab.test, IP Address:127.0.0.9"));
  EXPECT_EQ(run({source_path("certs/make-certs"), "--out=" + files.path(), "a,DNS:b"}).status, 2);
}

TEST(Startup, MakingCertificatesKeepsAKeyOfTheUser) {
  const TempFolder files;
  const std::string key = files.write("server.key", "mine");
  EXPECT_EQ(run({source_path("certs/make-certs"), "--out=" + files.path()}).status, 2);
  EXPECT_EQ(read_file(key), "mine");
}

TEST(Startup, TlsStartsAtVersion12) {
  const HelloServer server({}, kHttp1Tls);
  EXPECT_EQ(server.curl("/", {"--tls-max", "1.2"}).status, 200);
  const Outcome old = run({"openssl", "s_client", "-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0", "-connect",
                           "127.0.0.1:" + std::to_string(server.port())});
  EXPECT_THAT(old.err, HasSubstr("alert protocol version"));
}

TEST(Startup, OneAddressServesIpv4AndIpv6) {
  HelloServer server({"--address=::"});
  EXPECT_EQ(server.curl("/").status, 200);
  EXPECT_EQ(server.curl("/", {"--connect-to", "::[::1]:"}).status, 200);
  EXPECT_THAT(server.stop(SIGINT).err, Not(HasSubstr("--address")));
  EXPECT_THAT(HelloServer().stop().err, HasSubstr("--address=0.0.0.0"));
}

TEST(Startup, ASighupMeanwhileWaitsForTheServer) {
  const TempFolder files;
  ASSERT_EQ(mkfifo(files.path("flags").c_str(), 0600), 0);
  Process hello({hello_program(), "--flagfile=" + files.path("flags")});
  {
    // Opening returns once hello has begun to read its flags.
    const Descriptor flags(open(files.path("flags").c_str(), O_WRONLY | O_CLOEXEC));
    hello.signal(SIGHUP);
    ASSERT_EQ(write_all(flags.get(), "--port=0\n"), 0);
  }
  EXPECT_TRUE(eventually(
      [&] { return hello.err().find("nothing to reload") != std::string::npos || !hello.running(); }));
  hello.signal(SIGTERM);
  EXPECT_EQ(hello.wait().status, 0);
}

TEST(Logging, SaysWhatSighupReloaded) {
  const TempFolder files;
  const std::string users =
      files.write("users", "a:$2y$04$Cg/WllaidCbi3rSoIan9hex.Be.AD0cxy/8CrHbobHXoLd4SUrQF.\n");
  HelloServer server({"--auth_file=" + users, "--sink=file:" + files.path("records")}, kHttp1Tls);
  const auto logs_after_sighup = [&](const std::string& text) {
    server.process().signal(SIGHUP);
    return eventually([&] { return server.process().err().find(text) != std::string::npos; });
  };
  EXPECT_TRUE(logs_after_sighup("Reloaded: certificates, passwords. Reloading: record file."));
  files.write("users", "damaged");
  EXPECT_TRUE(logs_after_sighup("Reloaded: certificates. Not reloaded: passwords."));
}

TEST(Logging, WarnsOfDiscardingOnlyOnceThereIsANotification) {
  HelloServer server;
  server.curl("/");
  EXPECT_THAT(server.stop().err, Not(HasSubstr("being stored")));
}

TEST(Logging, AReaderThatStopsHoldsUpNothing) {
  const TempFolder files;
  ASSERT_EQ(mkfifo(files.path("pipe").c_str(), 0600), 0);
  const Descriptor pipe(open(files.path("pipe").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  while (write(pipe.get(), "\n", 1) == 1) continue;
  // Every line of the log finds the pipe full, from the first on.
  HelloServer server({"--sink=stdout", "--drain_timeout=1s"}, kHttp1,
                     {"sh", "-c", R"(exec "$@" >"$0" 2>&1)", files.path("pipe")});
  EXPECT_EQ(relay(server, notification(1)).status, 503);
  server.process().signal(SIGHUP);
  EXPECT_EQ(server.curl("/healthz").status, 503);
  EXPECT_EQ(server.curl("/").status, 200);
  EXPECT_EQ(server.stop().status, 0);
}

}  // namespace
}  // namespace hello::e2e
