#include "support/hello_server.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

class EchoLoad : public OverProtocols {};
RUN_OVER_ALL_PROTOCOLS(EchoLoad);

TEST_P(EchoLoad, TheServerSeesExactlyTheCount) {
  const HelloServer server({}, GetParam());
  double total = 0;
  for (const Arguments& shape :
       std::vector<Arguments>{{"-n1", "-c16"},
                              {"-n1001", "-c7", "-t3"},
                              {"-n5003", "-c5", "-t2", "--in_flight=16"},
                              {"-n53", "-c4", "--nokeep_alive"},
                              {"-n101", "-c3", "-t2", "--rate=2000", "--arrival=poisson"}}) {
    const LoadRun run = load(server.target_flags(), shape);
    const double count = std::stod(shape[0].substr(2));
    EXPECT_EQ(run.status, 0) << run;
    EXPECT_EQ(run["/requests/valid"], count);
    EXPECT_EQ(run["/statuses/200"], count);
    EXPECT_EQ(server.metric("hello_requests_total"), total += count) << shape[0];
  }
}

TEST_P(EchoLoad, PayloadsOfEverySize) {
  const HelloServer server({}, GetParam());
  for (const std::string workload : {"echo", "ack"}) {
    for (const int size : {0, 1, 17, 2560, 65'537, 16 << 20}) {
      const LoadRun run =
          load(server.target_flags(), {"-n4", "-c1", "--in_flight=2", "--workload=" + workload,
                                       "--payload_size=" + std::to_string(size)});
      ASSERT_EQ(run.status, 0) << run;
      EXPECT_NEAR(run["/mbps/payload_sent"] * run["/seconds"], 4.0 * size * 8 / 1e6, 1e-3);
    }
  }
}

TEST_P(EchoLoad, TheFiguresAgreeWithEachOther) {
  HelloServer server({"--echo_request_lag=50"}, GetParam());
  const LoadRun run = load(server.target_flags(),
                           {"-n100", "-c10", "--server_pid=" + std::to_string(server.process().pid())});
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_NEAR(run["/request_rate"], 100 / run["/seconds"], 0.01);
  EXPECT_NEAR(run["/mbps/payload_received"], run["/request_rate"] * 2000 * 8 / 1e6, 0.001);
  for (const std::string way : {"sent", "received"}) {
    EXPECT_GT(run["/mbps/socket_" + way], run["/mbps/payload_" + way]);
    EXPECT_LT(run["/mbps/socket_" + way], run["/mbps/payload_" + way] * 1.2);
  }
  EXPECT_GE(run["/latency_ms/min"], 50);
  const double in_flight = run["/request_rate"] * run["/latency_ms/mean"] / 1000;
  EXPECT_LE(in_flight, 10.001);
  EXPECT_GE(in_flight, 7);
  EXPECT_EQ(run.result["checked"], "body");
  EXPECT_THAT(run.out, HasSubstr(GetParam().http2 ? "HTTP/2" : "HTTP/1.1"));
  EXPECT_THAT(run.out, HasSubstr("\nServer "));
  EXPECT_EQ(run.out.find("TLSv1.3") != std::string::npos, GetParam().tls);
}

TEST_P(EchoLoad, EveryInjectedFaultIsOneFailure) {
  const std::map<std::string, std::string> causes = {
      {"corrupt", "body_mismatch"}, {"truncate", "truncated"}, {"stale", "body_mismatch"},
      {"warning", "body_mismatch"}, {"overload", "status"},    {"reset", "reset"},
      {"stall", "timeout"}};
  for (const auto& [kind, cause] : causes) {
    const bool stalls = kind == "stall";
    const HelloServer server({"--fault=" + kind + (stalls ? ":0.03" : ":0.1")}, GetParam());
    for (const std::string workload : {"echo", "ack"}) {
      const std::string sample = "hello_faults_total{kind=\"" + kind + "\"}";
      const double before = server.metric(sample);
      const LoadRun run = load(server.target_flags(), {"-n300", "-c30", "--workload=" + workload,
                                                       stalls ? "--timeout=2s" : "--timeout=60s"});
      const double injected = server.metric(sample) - before;
      EXPECT_GT(injected, 0) << kind;
      EXPECT_EQ(run["/errors/" + cause], injected) << run;
      EXPECT_EQ(run["/requests/valid"], 300 - injected) << run;
      EXPECT_EQ(run.status, 1);
      EXPECT_THAT(run.out, HasSubstr("expected"));
      if (!stalls) continue;
      EXPECT_GE(run["/latency_ms/max"], 2000);
      break;
    }
  }
}

TEST_P(EchoLoad, AnEarlyRefusalOfALargeUploadIsSeen) {
  const HelloServer server({"--max_body_size=1KiB"}, GetParam());
  const LoadRun run = load(server.target_flags(), {"-n6", "-c2", "--payload_size=16MiB"});
  EXPECT_EQ(run["/statuses/413"], 6) << run;
  EXPECT_EQ(run["/request_rate"], 0);
}

TEST_P(EchoLoad, CtrlCGivesThePartialReport) {
  HelloServer server({"--echo_request_lag=5"}, GetParam());
  Load running(server.target_flags() + Arguments{"-d100", "-c4", "-t2"});
  ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") > 20; }));
  running.process().signal(SIGINT);
  const LoadRun run = running.wait();
  EXPECT_EQ(run.status, 130);
  EXPECT_EQ(run.result["complete"], false);
  EXPECT_EQ(run["/requests/failed"], 0);
  EXPECT_LE(run["/requests/unfinished"], 4);
  EXPECT_GT(run["/request_rate"], 0);
  EXPECT_LT(run["/seconds"], 60);
}

TEST(Load, UnderNohupARunOutlivesAHangUp) {
  const HelloServer server({"--echo_request_lag=100"});
  Load running(server.target_flags() + Arguments{"-n20", "-c1"}, {"nohup"});
  ASSERT_TRUE(eventually([&] { return server.metric("hello_requests_total") > 2; }));
  running.process().signal(SIGHUP);
  const LoadRun run = running.wait();
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/requests/valid"], 20);
}

TEST(Load, TheSameSeedInjectsTheSameFaults) {
  const auto failures = [](const std::string& seed) {
    const HelloServer server({"--fault=corrupt:0.5", "--num_threads=1", seed});
    return load(server.target_flags(), {"-n2000", "-c1"})["/requests/failed"];
  };
  const double first = failures("--seed=7");
  EXPECT_NEAR(first, 1000, 100);
  EXPECT_EQ(failures("--seed=7"), first);
  EXPECT_NE(failures("--seed=8"), first);
}

TEST(Load, AFaultThatChangesNothingIsNotCounted) {
  const HelloServer server({"--fault=corrupt:0.3,truncate:0.3,stale:0.3"});
  EXPECT_EQ(load(server.target_flags(), {"-n100", "--payload_size=0"}).status, 0);
  for (const std::string kind : {"corrupt", "truncate", "stale"})
    EXPECT_EQ(server.metric("hello_faults_total{kind=\"" + kind + "\"}"), 0);
}

TEST(Load, TenThousandConnectionsWaitAtOnce) {
  if (run({"prlimit", "--nofile=10200", "true"}).status != 0) GTEST_SKIP() << "ulimit -n is too low";
  const HelloServer server({"--echo_request_lag=2000"});
  // It has to raise its own soft limit.
  const LoadRun run = Load(server.target_flags() + Arguments{"-c10000", "-n10000", "--payload_size=10"},
                           {"prlimit", "--nofile=64:"})
                          .wait();
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_LT(run["/seconds"], 30) << "a sleeping thread for each would take hours";
}

TEST(Load, TheLimitOnOpenFilesThatItAsksForIsEnough) {
  const HelloServer server;
  const auto load_within = [&](const std::string& limit) {
    return Load(server.target_flags() + Arguments{"-t24", "-c96", "-n3000", "--nokeep_alive"},
                {"prlimit", "--nofile=" + limit})
        .wait();
  };
  const std::string refusal = load_within("100").err;
  constexpr std::string_view kAdvice = "'ulimit -n ";
  ASSERT_NE(refusal.find(kAdvice), std::string::npos) << refusal;
  const LoadRun run =
      load_within(std::to_string(std::stoi(refusal.substr(refusal.find(kAdvice) + kAdvice.size()))));
  EXPECT_EQ(run.status, 0) << run;
  EXPECT_EQ(run["/connections/failed"], 0) << run;
}

TEST(Load, AWarmUpIsExtra) {
  const HelloServer server({"--echo_request_lag=100"});
  const LoadRun counted = load(server.target_flags(), {"-n10", "-c10", "-t2", "--warmup=250ms"});
  EXPECT_EQ(counted["/requests/started"], 10);
  EXPECT_LE(counted["/request_rate"], 100);
  EXPECT_GT(server.metric("hello_requests_total"), 10);

  const LoadRun timed = load(server.target_flags(),
                             {"-d1", "-c10", "--warmup=auto", "--server_metrics=" + server.url("/metrics")});
  EXPECT_EQ(timed["/seconds"], 1);
  EXPECT_NEAR(timed["/request_rate"], timed["/requests/valid"], 10);
  EXPECT_LE(timed["/request_rate"], 110);
  EXPECT_THAT(timed.out, HasSubstr("\nServer "));
}

}  // namespace
}  // namespace hello::e2e
