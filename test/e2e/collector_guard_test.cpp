#include <filesystem>

#include "base/text.hpp"
#include "support/notifications.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

// From htpasswd -B.
const std::string kAlice = "alice:$2y$04$Cg/WllaidCbi3rSoIan9hex.Be.AD0cxy/8CrHbobHXoLd4SUrQF.\n";
const std::string kBob = "bob:$2y$04$DIeYb6oC5NsZ7ElmrvS.0uhJYr8Z3sN5iKvVWc6nMaSXcz9javw2W\n";
const Arguments kAsAlice = {"-u", "alice:open: sesame"};
const Arguments kAsBob = {"-u", "bob:grüß"};

const std::vector<std::string> kGuardedPaths = {
    "/",        "/echo",     "/bytes/1",   "/capabilities",       "/relay-notification", "/metrics",
    "/nothing", "//metrics", "/%6detrics", "/healthz/../metrics", "/metrics?/healthz",   "/healthz/"};

class Passwords : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(Passwords);

TEST_P(Passwords, GuardEveryRouteButHealth) {
  const TempFolder files;
  HelloServer server({"--sink=stdout", "--auth_file=" + files.write("users", kAlice + kBob)}, GetParam());
  for (const std::string& path : kGuardedPaths) EXPECT_EQ(server.curl(path).status, 401) << path;
  EXPECT_EQ(server.curl("/healthz").status, 200);
  EXPECT_THAT(relay(server, notification(1)).header, HasSubstr("www-authenticate: basic "));
  for (const char* wrong : {"alice:open", "alice:", "bob:open: sesame", "mallory:open: sesame", ":"}) {
    EXPECT_EQ(relay(server, notification(1), "json", {"-u", wrong}).status, 401) << wrong;
  }
  EXPECT_EQ(server.curl("/nothing", {"-u", "alice:new guess"}, "body").status, 401);
  EXPECT_EQ(server.curl("/", {"-H", "Authorization: Basic !"}).status, 401);

  EXPECT_EQ(relay(server, notification(2), "json", kAsAlice).status, 204);
  EXPECT_EQ(server.curl("/nothing", kAsBob, "body").status, 404);
  EXPECT_EQ(server.curl("/", kAsBob).status, 200);
  const Outcome outcome = server.stop();
  EXPECT_THAT(stored_ids(outcome.out), testing::ElementsAre(2));
  EXPECT_THAT(outcome.err, Not(HasSubstr("sesame")));
}

int status_as(RawSocket& socket, const std::string& credentials) {
  socket.send("GET / HTTP/1.1\r\nHost: a\r\nAuthorization: basic " + to_base64(credentials) + "\r\n\r\n");
  return socket.read_message().status;
}

TEST(Reload, ChangesPasswordsAndCertificatesOnOpenConnections) {
  const TempFolder files;
  const Arguments make_certificates = {source_path("certs/make-certs"), "--out=" + files.path()};
  ASSERT_EQ(run(make_certificates).status, 0);
  HelloServer server({"--auth_file=" + files.write("users", kAlice), "--tls_cert=" + files.path("server.pem"),
                      "--tls_key=" + files.path("server.key")},
                     kHttp1Tls);
  RawSocket socket = server.connect();
  for (int i = 0; i < 3; ++i) EXPECT_EQ(status_as(socket, kAsAlice[1]), 200);
  EXPECT_EQ(status_as(socket, kAsBob[1]), 401);

  files.write("users", "damaged");
  server.process().signal(SIGHUP);
  ASSERT_TRUE(eventually([&] { return server.process().err().find("line 1") != std::string::npos; }));
  EXPECT_EQ(status_as(socket, kAsAlice[1]), 200);

  files.write("users", kBob);
  std::filesystem::remove(files.path("ca.pem"));
  ASSERT_EQ(run(make_certificates).status, 0);
  const Arguments new_ca = {"--cacert", files.path("ca.pem")};
  EXPECT_EQ(server.curl("/healthz", new_ca).status, 0);
  server.process().signal(SIGHUP);
  EXPECT_TRUE(eventually([&] { return status_as(socket, kAsAlice[1]) == 401; }));
  EXPECT_EQ(status_as(socket, kAsBob[1]), 200);
  EXPECT_TRUE(eventually([&] { return server.curl("/healthz", new_ca).status == 200; }));
}

class ClientCertificates : public OverProtocols {};
RUN_OVER_PROTOCOLS(ClientCertificates, kHttp1Tls, kHttp2Tls);

TEST_P(ClientCertificates, MustBePresentCurrentAndOurs) {
  const TempFolder foreign;
  ASSERT_EQ(run({source_path("certs/make-certs"), "--out=" + foreign.path()}).status, 0);
  const std::string request = run({"openssl", "req", "-new", "-config", "/dev/null", "-subj", "/CN=old",
                                   "-key", certificate("client.key")})
                                  .out;
  const Outcome expired = run({"openssl", "x509", "-req", "-days", "-1", "-CA", certificate("ca.pem"),
                               "-CAkey", certificate("ca.key")},
                              request);
  ASSERT_EQ(expired.status, 0) << expired;

  const HelloServer server({"--tls_client_ca=" + certificate("ca.pem")}, GetParam());
  for (const std::string& path : kGuardedPaths) EXPECT_EQ(server.curl(path).status, 403) << path;
  EXPECT_EQ(relay(server, notification(1)).status, 403);
  EXPECT_EQ(server.curl("/healthz").status, 200);

  const auto status_with = [&](const std::string& pem, const std::string& key) {
    return relay(server, notification(1), "json", {"--cert", pem, "--key", key}).status;
  };
  EXPECT_EQ(status_with(certificate("client.pem"), certificate("client.key")), 204);
  EXPECT_EQ(status_with(foreign.path("client.pem"), foreign.path("client.key")), 0);
  EXPECT_EQ(status_with(foreign.write("expired.pem", expired.out), certificate("client.key")), 0);
}

}  // namespace
}  // namespace hello::e2e
