#include <filesystem>
#include <thread>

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
  const Outcome expired = run({"openssl", "x509", "-req", "-days", "0", "-CA", certificate("ca.pem"),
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

/// Makes `leaf.pem`, which expires at $1, and `middle.pem`, whose issuer `issuer.pem` does.
constexpr const char* kMakeExpiringCertificates = R"sh(
  cd "$0"; : > index; echo 01 > serial
  printf '%s\n' '[ca]' default_ca=own '[own]' database=index serial=serial new_certs_dir=. default_md=sha256 \
    policy=any '[any]' commonName=supplied '[issuer]' basicConstraints=CA:TRUE '[leaf]' basicConstraints=CA:FALSE > config
  request() { openssl req -new -config /dev/null -subj "/CN=$1" -key "$key"; }
  key=$2
  for name in leaf issuer; do
    request $name > request.pem
    openssl ca -batch -notext -config config -cert "$3" -keyfile "$4" -extensions $name \
      -enddate "$(date -u -d "@$1" +%y%m%d%H%M%SZ)" -in request.pem -out $name.pem
  done
  request middle | openssl x509 -req -days 1 -CA issuer.pem -CAkey "$key" -out middle.pem
)sh";

TEST(Resumption, EndsWhenAnyCertificateOfTheClientExpires) {
  const HelloServer server({"--tls_client_ca=" + certificate("ca.pem")}, kHttp1Tls);
  const TempFolder files;
  const std::vector<std::pair<std::string, std::string>> clients = {
      {"leaf", "-tls1_3"}, {"leaf", "-tls1_2"}, {"middle", "-tls1_3"}};
  const auto ask = [&](const auto& client, bool resumes) {
    const std::string ticket = files.path(client.first + client.second);
    return run(Arguments{"openssl", "s_client", "-connect", "127.0.0.1:" + std::to_string(server.port()),
                         client.second, "-ign_eof", "-cert", files.path(client.first + ".pem"), "-key",
                         certificate("client.key"), "-cert_chain", files.path("issuer.pem"), "-sess_out",
                         ticket} +
                   (resumes ? Arguments{"-sess_in", ticket} : Arguments{}),
               "GET / HTTP/1.0\r\n\r\n")
        .out;
  };
  // A busy machine may need certificates that last longer.
  std::time_t expiry = 0;
  std::vector<std::string> in_time;
  for (int seconds = 3; std::time(nullptr) >= expiry; seconds *= 3) {
    expiry = std::time(nullptr) + seconds;
    const Outcome made = run({"sh", "-ec", kMakeExpiringCertificates, files.path(), std::to_string(expiry),
                              certificate("client.key"), certificate("ca.pem"), certificate("ca.key")});
    ASSERT_EQ(made.status, 0) << made;
    in_time.clear();
    for (const auto& client : clients) {
      ask(client, false);
      // Twice, since the second time uses a ticket from a resumed session.
      for (int i = 0; i < 2; ++i) in_time.push_back(ask(client, true));
    }
  }
  EXPECT_THAT(in_time, testing::Each(testing::AllOf(HasSubstr("Reused"), HasSubstr("200 OK"))));
  std::this_thread::sleep_until(std::chrono::system_clock::from_time_t(expiry + 1));
  for (const auto& client : clients) EXPECT_THAT(ask(client, true), Not(HasSubstr("200 OK"))) << client.first;
}

}  // namespace
}  // namespace hello::e2e
