// The live comparison, with the real programs. How often it is right is tested on the driven clock.

#include "base/files.hpp"
#include "support/journeys.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

Outcome compare(const Arguments& arguments) {
  return run(Arguments{performance_program(), "compare"} + arguments);
}

TEST(CompareServers, FailsASlowerBuildThatItStartsItselfAndWritesEveryReport) {
  const TempFolder files;
  const auto server = [](const std::string& name, const std::string& lag) {
    return "--server=" + name + "=" + hello_program() + " --port={port} --echo_request_lag=" + lag;
  };
  const Outcome outcome = compare({server("new", "60"), server("old", "20"), "/bytes/10", "-c4",
                                   "--json=" + files.path("json"), "--markdown=" + files.path("md"),
                                   "--junit=" + files.path("xml"), "--html=" + files.path("page")});
  ASSERT_EQ(outcome.status, 1) << outcome;
  const json result = json::parse(read_file(files.path("json")));
  EXPECT_EQ(result["outcome"], "failed");
  const json median = named(result["figures"], "p50");
  EXPECT_GT(median["low"], 0.05);
  EXPECT_LT(median["change"], median["high"]);
  EXPECT_GE(median["new"], 60);
  EXPECT_GT(named(result["figures"], "server_cpu")["old"], 0);
  EXPECT_THAT(read_file(files.path("md")), AllOf(HasSubstr("**FAILED**"), HasSubstr("| p50 |")));
  EXPECT_THAT(read_file(files.path("xml")), HasSubstr("<failure message=\"past the limit"));
  EXPECT_THAT(read_file(files.path("page")), HasSubstr("<circle"));
}

TEST(CompareServers, ABuildThatCannotStartReplacesTheEarlierReport) {
  const TempFolder files;
  const std::string report = files.write("md", "<!-- performance -->\n**PASSED**");
  const Outcome outcome = compare({"--server=old=" + hello_program() + " --port={port}",
                                   "--server=new=false {port}", "--markdown=" + report});
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_THAT(read_file(report), HasSubstr("**FAILED**: it could not start"));
}

TEST(CompareServers, ResponsesThatHaveLostTheirContentAreNoPass) {
  const HelloServer server;
  const Outcome outcome =
      compare({server.url("/bytes/5000?lag=20"), server.url("/bytes/0?lag=10"), "-c2", "-d4s"});
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.out, HasSubstr("the new responses have 0 B on average, where the old had 5,000 B"));
}

TEST(CompareServers, PassesTheSameBuildButNotBeforeTenSeconds) {
  const TempFolder files;
  const HelloServer server({"--echo_request_lag=20"});
  const Arguments job{
      server.url(),
      server.url(),
      "--max_regression=50%",
      "--group=plain",
      "-c2",
      "--group=users",
      "--num_users=4",
      round_flag(files, "user:send{name = 'a', path = '/'} user:send{name = 'b', path = '/'}")};
  Outcome outcome;
  EXPECT_GE(time_of([&] { outcome = compare(job); }), 10);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("pairs of turns"), HasSubstr("users/round.p50"), HasSubstr("PASSED: ")));
  EXPECT_EQ(compare(job + Arguments{"-d3s"}).status, 4);
}

TEST(CompareServers, LoadsBothAtOnceIfStreamsNeverEnd) {
  const HelloServer quick({"--message_interval=10"});
  const HelloServer slow({"--message_interval=40"});
  const Outcome outcome =
      compare({quick.url("/events?count=0"), slow.url("/events?count=0"), "--workload=events", "-c4"});
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("Both servers at once"), HasSubstr("gap.p50 is")));
}

TEST(CompareServers, ErrorsOnEitherSideNeverPass) {
  const HelloServer server({"--echo_request_lag=5"});
  const std::string good = server.url();
  const std::string bad = server.url("/status/500");
  EXPECT_EQ(compare({good, bad, "-c2", "-d4s"}).status, 1);
  EXPECT_EQ(compare({bad, bad, "-c2", "-d2s"}).status, 1);
  const Outcome unmeasured = compare({bad, good, "-c2", "-d2s"});
  EXPECT_EQ(unmeasured.status, 4);
  EXPECT_THAT(unmeasured.out, HasSubstr("no valid response from the old server"));
}

TEST(CompareServers, RefusesALimitOnAnUnknownStepBeforeAnyLoad) {
  const TempFolder files;
  const HelloServer server;
  const Arguments job{
      server.url(),
      server.url(),
      "-c1",
      "-d2s",
      "--group=shop",
      "--scenario=" +
          files.write("shop.json", R"({"format": 1, "steps": [{"name": "pay", "path": "/get"}]})")};
  const Outcome misspelled = compare(job + Arguments{"--max_regression=5%,pya:p95:10%"});
  EXPECT_EQ(misspelled.status, 2);
  EXPECT_THAT(misspelled.err,
              HasSubstr("--max_regression: the run has no step 'pya'; its steps are 'shop/pay'"));
  EXPECT_THAT(compare({server.url(), server.url(), "--max_regression=pay:p95:10%"}).err,
              HasSubstr("the run has no steps"));
  EXPECT_THAT(compare(job + Arguments{"--max_regression=shpo/p95:10%"}).err, HasSubstr("no group 'shpo'"));
  EXPECT_EQ(server.metric("hello_requests_total"), 0);
  EXPECT_THAT(compare(job + Arguments{"--max_regression=pay:p95:10%,shop/pay:p50:10%,shop/*:p90:10%"}).out,
              testing::AllOf(HasSubstr("shop/pay:p95"), HasSubstr("shop/pay:p90")));
}

TEST(CompareServers, MeasuresANamedStepAmongManyAndDoesNotVouchForTheRest) {
  const TempFolder files;
  const HelloServer server;
  std::string targets;
  for (int size = 1; size <= 250; ++size) targets += "/bytes/" + std::to_string(size) + "\n";
  const Outcome outcome =
      compare({server.url(), server.url(), "-c2", "-d3s", "--targets=" + files.write("list", targets),
               "--max_regression=/bytes/7:p50:90%,*:mean:90%"});
  EXPECT_EQ(outcome.status, 4) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("\n/bytes/7:p50"));
  EXPECT_THAT(outcome.out, HasSubstr("the limit *:mean:90% is not measured for so many steps"));
}

TEST(CompareServers, RefusesWhatWouldCompareNothing) {
  const HelloServer server;
  for (const Arguments& flags :
       {Arguments{"--url=" + server.url()}, {"-n10"}, {"--max_regression=p50:"}, {"--server_pid=1"}})
    EXPECT_EQ(compare(Arguments{server.url(), server.url()} + flags).status, 2) << flags.front();
  EXPECT_EQ(compare({server.url(), "new.json"}).status, 2);
}

}  // namespace
}  // namespace hello::e2e
