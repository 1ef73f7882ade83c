#include "base/random.hpp"
#include "support/load_run.hpp"
#include "support/nginx.hpp"

namespace hello::e2e {
namespace {

using testing::Each;
using testing::EndsWith;
using testing::HasSubstr;

class AgainstNginx : public OverProtocols {
  void SetUp() override { REQUIRE_PROGRAM("nginx"); }
};
RUN_OVER_ALL_PROTOCOLS(AgainstNginx);

TEST_P(AgainstNginx, CountsAgreeThoughItEndsConnections) {
  Nginx nginx(GetParam(), "keepalive_requests 7; http2_max_concurrent_streams 3;");
  const std::string file = nginx.files.write("file", Random(1).bytes(200'000));
  const LoadRun run = load(nginx.url_flags("/file"), {"-n200", "-c3", "--expect_body_file=" + file,
                                                      GetParam().http2 ? "--in_flight=8" : "--in_flight=1"});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/requests/valid"], 200);
  const auto log = nginx.stop();
  EXPECT_EQ(log.size(), 200U);
  EXPECT_THAT(log, Each(HasSubstr(GetParam().http2 ? "200 HTTP/2.0" : "200 HTTP/1.1")));
}

TEST_P(AgainstNginx, AFixedReplyIsNoEcho) {
  const Nginx nginx(GetParam(), "client_max_body_size 0; location / { return 200 'all is well'; }");
  const LoadRun echo = load(nginx.url_flags("/"), {"-n20", "--payload_size=11"});
  EXPECT_EQ(echo["/errors/body_mismatch"], 20);
  EXPECT_THAT(echo.out, HasSubstr("is well"));
  EXPECT_EQ(load(nginx.url_flags("/"), {"-n20", "--expect_body_contains=is well"}).status, 0);
  EXPECT_EQ(load(nginx.url_flags("/"), {"-n20", "--expect_body_contains=unwell"})["/errors/body_mismatch"],
            20);
  EXPECT_EQ(load(nginx.url_flags("/"), {"-n20", "-c1", "-MHEAD"}).status, 0);
  // It answers before it has read the body.
  const std::string upload = nginx.files.write("upload", std::string(8 << 20, 'x'));
  const LoadRun early = load(nginx.url_flags("/"), {"-n4", "-c1", "--body_file=" + upload});
  EXPECT_EQ(early.status, 0) << early;
}

TEST_P(AgainstNginx, StatusesAreChecked) {
  const Nginx nginx(GetParam());
  EXPECT_EQ(load(nginx.url_flags("/missing"), {"-n5"})["/errors/status"], 5);
  EXPECT_EQ(load(nginx.url_flags("/missing"), {"-n5", "--expect_status=200,4xx"}).status, 0);
}

TEST(NginxTls, ResumptionFollowsTheFlagAndSniIsTheBareName) {
  REQUIRE_PROGRAM("nginx");
  for (const std::string version : {"TLSv1.2", "TLSv1.3"}) {
    for (const bool resume : {true, false}) {
      Nginx nginx(kHttp1Tls, "ssl_protocols " + version + "; return 204;");
      const LoadRun run = load(nginx.url_flags("/"), {"-n10", "-c1", "-H", "Connection: Close",
                                                      resume ? "--tls_resumption" : "--notls_resumption"});
      EXPECT_EQ(run["/connections/resumed_handshakes"], resume ? 9 : 0) << run;
      EXPECT_THAT(run.out, HasSubstr(version));
      const auto log = nginx.stop();
      ASSERT_EQ(log.size(), 10U);
      EXPECT_THAT(log.back(), EndsWith(resume ? " localhost r" : " localhost ."));
    }
  }
}

TEST(NginxTls, AClientCertificateIsPresented) {
  REQUIRE_PROGRAM("nginx");
  const Nginx nginx(kHttp1Tls, "ssl_verify_client on; ssl_client_certificate " + certificate("ca.pem") +
                                   "; location / { return 204; }");
  EXPECT_EQ(load(nginx.url_flags("/"), {"-n2"}).status, 1);
  EXPECT_EQ(load(nginx.url_flags("/"), {"-n2", "--client_cert=" + certificate("client.pem"),
                                        "--client_key=" + certificate("client.key")})
                .status,
            0);
}

TEST(NginxHttp1, Http2NeverFallsBack) {
  REQUIRE_PROGRAM("nginx");
  for (const Protocol protocol : {kHttp1, kHttp1Tls}) {
    const Nginx nginx(protocol);
    const LoadRun run = load(nginx.url_flags("/"), {"-n1", "--http2"});
    EXPECT_EQ(run.status, 3);
    EXPECT_THAT(run.err, testing::AllOf(HasSubstr("does not speak HTTP/2"), HasSubstr("--http2")));
  }
}

}  // namespace
}  // namespace hello::e2e
