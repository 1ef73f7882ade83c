#include "base/files.hpp"
#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

void expect_refusal(const Arguments& flags, int status, const std::string& cause) {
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
  expect_refusal({"--echo_lag=5"}, 2, "unknown flag --echo_lag");
  expect_refusal({"--lag=5"}, 2, "did you mean --echo_request_lag?");
  expect_refusal({"--tls"}, 2, "did you mean --tls_cert?");
  expect_refusal({"--address=127.0.0.1:80"}, 2, "give the port with --port");
  expect_refusal({"--port=70000"}, 2, "--port");
  expect_refusal({"--echo_request_lag=-1"}, 2, "--echo_request_lag");
  expect_refusal({"--fault=corupt:0.1"}, 2, "corrupt");
  expect_refusal({"--fault=reset:0.6,stall:0.6"}, 2, "more than 1");
  expect_refusal({"--fault=reset:0.1", "--noecho"}, 2, "contradict");
  expect_refusal({"8080"}, 2, "unexpected argument");
}

TEST(Startup, APortInUseStopsIt) {
  const HelloServer first;
  expect_refusal({"--port=" + std::to_string(first.port())}, 1, "Address already in use");
}

TEST(Startup, BadKeysStopIt) {
  const std::string cert = "--tls_cert=" + certificate("server.pem");
  expect_refusal({cert}, 2, "--tls_key");
  expect_refusal({cert, "--tls_key=/no/such.key"}, 2, "/no/such.key': No such file");
  expect_refusal({cert, "--tls_key=" + certificate("client.key")}, 2, "does not match");
  expect_refusal({cert, "--tls_key=" + certificate("server.pem")}, 2, "no PEM private key");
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

}  // namespace
}  // namespace hello::e2e
