// The command lines of wrk, wrk2, go-wrk and curl.

#include <gmock/gmock.h>

#include "support/hello_server.hpp"
#include "support/importing.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST_F(Importing, CommandLinesOfWrkAndWrk2RunAsPasted) {
  const LoadRun run = load({"--threads", "2", "--connections=4", "--latency", "-U", "--u_latency", "-B",
                            "-R1k", "--timeout", "2s", "-n4", server_.url()});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/config/num_threads"], 2);
  EXPECT_EQ(run["/config/num_connections"], 4);
  EXPECT_EQ(run["/config/rate"], 1000);
  EXPECT_THAT(run.err, HasSubstr("-B has no effect"));
  EXPECT_EQ(run_performance({"-v"}).out, run_performance({"--version"}).out);
  EXPECT_THAT(run_performance({"-?"}).out, AllOf(HasSubstr("Usage:"), Not(HasSubstr("--latency"))));
  for (const char* typo : {"--conections=4", "-conections", "--connection"})
    expect_import_refusal({typo}, "did you mean --num_connections?");
  expect_import_refusal({"-no-kaa"}, "did you mean --keep_alive?");
}

TEST_F(Importing, CommandLinesOfGoWrkAndCurlRunAsPasted) {
  const std::string body = files_.write("body.json", "[1]");
  const LoadRun run =
      load({"-c", "1", "-n1", "-T", "2000ms", "-M", "PUT", "-no-ka", "-no-vr", "-no-c", "-cpus", "1", "-host",
            "shop.test", "-body", "@" + body, "-f", files_.write("url", server_.url("/a"))});
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/config/timeout"], 2);
  EXPECT_THAT(server_.take_requests(),
              ElementsAre(AllOf(testing::StartsWith("PUT /a HTTP/1.1\r\nHost: shop.test\r\n"),
                                HasSubstr("Connection: close"), testing::EndsWith("\r\n\r\n[1]"))));

  const HelloServer secure({}, kHttp1Tls);
  for (const Arguments& trust : {Arguments{"-k"}, {"-no-vr"}, {"-ca", certificate("ca.pem")}}) {
    const LoadRun posted = load({"-c1", "-n1", "-XPUT", secure.url("/echo")}, trust);
    EXPECT_EQ(posted.result["config"]["method"], "PUT") << posted;
    EXPECT_EQ(posted["/connections/opened"], 1);
  }
  expect_import_refusal({"-X"}, "-X needs a value");
  for (const char* flag : {"--data", "--data-raw"})
    expect_import_refusal({flag, "a=1"}, "did you mean --body?");
}

TEST_F(Importing, OtherToolsSpellingsWorkInTryAndStudy) {
  const Arguments pasted{
      "--connections",  "1",  "--threads=1", "--latency", "-no-ka",
      "-XPUT",          "-k", "-n1",         "-body",     "@" + files_.write("body", "[1]"),
      server_.url("/a")};
  for (const Arguments& command :
       {Arguments{"try"}, {"study", "--vary=in_flight=1", "--out=" + files_.path("study")}}) {
    const Outcome outcome = run_performance(command + pasted);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(server_.take_requests(),
                ElementsAre(AllOf(testing::StartsWith("PUT /a "), HasSubstr("Connection: close"),
                                  testing::EndsWith("[1]"))));
  }
}

}  // namespace

}  // namespace hello::e2e
