#include <thread>

#include "support/hello_server.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

class OpenLoop : public OverProtocols {};
RUN_OVER_PROTOCOLS(OpenLoop, kHttp1, kHttp2Tls);

TEST_P(OpenLoop, AFrozenServerShowsInThePercentiles) {
  HelloServer server({}, GetParam());
  Load running(server.target_flags() + Arguments{"--rate=500", "-d6", "-c10", "-t2"});
  ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") > 100; }));
  const double frozen_ms = 1000 * time_of([&] {
                             server.process().signal(SIGSTOP);
                             std::this_thread::sleep_for(2s);
                             server.process().signal(SIGCONT);
                           });
  const LoadRun run = running.wait();
  EXPECT_EQ(run["/requests/valid"], 3000) << run;
  // A third of the requests fell due in the freeze, evenly. A busy machine can only add to their wait.
  EXPECT_GT(run["/latency_ms/p75"], 450);
  EXPECT_LT(run["/latency_ms/p75"], run["/latency_ms/p99"] - 800);
  EXPECT_GT(run["/latency_ms/p99"], 1880);
  EXPECT_LT(run["/latency_ms/p99"], frozen_ms + 1000);
  EXPECT_LT(run["/service_time_ms/p90"], 450);
  EXPECT_TRUE(run.warns("schedule_slipped"));
}

TEST_P(OpenLoop, RequestsThatCouldNotBeSentAreReported) {
  const HelloServer server({"--echo_request_lag=100"}, GetParam());
  const LoadRun run = load(server.target_flags(), {"--rate=200", "-d1", "-c1", "--timeout=700ms"});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run["/requests/started"] + run["/requests/unsent"], 200);
  EXPECT_GE(run["/requests/unsent"], 180);
  EXPECT_LE(run["/request_rate"], 10);
  EXPECT_GE(run["/latency_ms/p50"], 700);
}

TEST(Schedule, IsOneAcrossConnectionsAndThreads) {
  const HelloServer server;
  const LoadRun run = load(server.target_flags(), {"--rate=4", "-n6", "-c50", "-t2"});
  EXPECT_GE(run["/seconds"], 1.5);
  EXPECT_LE(run["/request_rate"], 4);
  EXPECT_FALSE(run.warns("connections_never_served"));
  EXPECT_EQ(load(server.target_flags(), {"--stages=500ms:400,500ms:400", "-t2"})["/requests/valid"], 300);
  EXPECT_EQ(
      load(server.target_flags(), {"--rate=300", "--warmup=300ms", "-d500ms", "-t2"})["/requests/valid"],
      150);
}

TEST(Thresholds, SetTheExitStatus) {
  const HelloServer server({"--echo_request_lag=20", "--fault=overload:0.1"});
  const auto status = [&](const std::string& thresholds) {
    return load(server.target_flags(), {"-n200", "-c50", "--threshold=" + thresholds}).status;
  };
  EXPECT_EQ(status("p99<20s"), 1);
  EXPECT_EQ(status("p99<20s,error_rate<50%"), 0);
  EXPECT_EQ(status("p50<20ms,error_rate<50%"), 1);
}

TEST(FindMaxRate, FindsWhatTheConnectionsAllow) {
  const HelloServer server({"--echo_request_lag=100"});
  const LoadRun run = load(server.target_flags(), {"--find_max_rate", "-c20", "-d1", "--threshold=p99<2s"});
  ASSERT_EQ(run.status, 0) << run;
  // Twenty connections at 100 ms each carry 200 a second at most.
  EXPECT_LE(run["/config/max_rate"], 215);
  EXPECT_GE(run["/config/max_rate"], 50);
  EXPECT_EQ(run["/config/rate"], run["/config/max_rate"]);
  EXPECT_THAT(run.out, testing::AllOf(HasSubstr("confirmed"), HasSubstr("failed: "),
                                      HasSubstr("generator was not the limit")));
}

TEST(FindMaxRate, SaysWhenNoRatePasses) {
  const HelloServer server({"--echo_request_lag=5"});
  const LoadRun run =
      load(server.target_flags(), {"--find_max_rate", "--rate=4", "-d300ms", "--threshold=p50<1ms"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("No rate was confirmed"));
}

TEST(Trust, RunningOutOfPortsIsTheClientsFault) {
  if (run({"unshare", "-Urn", "true"}).status != 0) GTEST_SKIP() << "user namespaces are not allowed";
  const std::string script = R"(PATH=$PATH:/usr/sbin:/sbin; ip link set lo up
    echo 40000 40009 >/proc/sys/net/ipv4/ip_local_port_range
    "$1" --port=8080 --port_file="$3" & until [ -s "$3" ]; do sleep 0.05; done
    "$2" -c20 -n100 --target_host=127.0.0.1; echo ==; "$2" -c20 -n100 --target_host=127.0.0.1 --source_address=127.0.0.2,127.0.0.3,127.0.0.4
    kill $!; wait)";
  const TempFolder files;
  const Outcome outcome = run({"unshare", "-Urn", "sh", "-c", script, "sh", hello_program(),
                               performance_program(), files.path("port")});
  const std::size_t middle = outcome.out.find("==");
  EXPECT_THAT(outcome.out.substr(0, middle), HasSubstr("ran out of local ports")) << outcome;
  EXPECT_THAT(outcome.out.substr(middle),
              testing::AllOf(HasSubstr("100 valid"), testing::Not(HasSubstr("ran out"))));
}

}  // namespace
}  // namespace hello::e2e
