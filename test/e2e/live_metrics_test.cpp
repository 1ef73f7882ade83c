// `performance --metrics_port`, read as Prometheus reads it.

#include "support/hello_server.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

/// A run that serves its figures, and goes on until `stop`.
class WatchedLoad {
 public:
  explicit WatchedLoad(const Arguments& flags) : load_(Arguments{"--metrics_port=0"} + flags) {
    const auto has_begun = [&] { return load_.process().err().find("/metrics\n") != std::string::npos; };
    if (!eventually(has_begun)) throw std::runtime_error("no port was announced: " + load_.process().err());
    const std::string log = load_.process().err();
    const std::size_t start = log.find("http://127.0.0.1:");
    url = log.substr(start, log.find('\n', start) - start);
  }

  /// Of the page that was fetched last. -1 if it has no such sample.
  double operator[](const std::string& sample) const {
    const std::string start = "\nperformance_" + sample + " ";
    const std::size_t at = page.find(start);
    return at == std::string::npos ? -1 : std::stod(page.substr(at + start.size()));
  }

  /// Fetches pages until one meets `condition`, and has promtool check that one.
  testing::AssertionResult reaches(const std::function<bool()>& condition) {
    const bool reached = eventually([&] {
      page = run({"curl", "-qsf", "--noproxy", "*", "-m10", url}).out;
      return condition();
    });
    const Outcome checked = run({"promtool", "check", "metrics"}, page);
    return testing::AssertionResult(reached && checked.status == 0) << checked << page;
  }

  LoadRun stop() {
    load_.process().signal(SIGINT);
    return load_.wait();
  }

  std::string url;
  std::string page;

 private:
  Load load_;
};

class LiveMetrics : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_PROGRAM("promtool"); }

  TempFolder files_;
  HelloServer server_;
};

TEST_F(LiveMetrics, AgreeWithTheReport) {
  const std::string scenario = files_.write("s.json", R"({"format": 1, "think": "10ms", "steps": [
    {"name": "a \"quoted\" \\ name", "path": "/echo"}, {"name": "broken", "path": "/status/503"}]})");
  WatchedLoad load({server_.url(), "--scenario=" + scenario, "-t2", "--warmup=300ms",
                    "--user_stages=0s:4,2s:4,0s:0,90s:0"});
  ASSERT_TRUE(load.reaches([&] {
    return load["users"] == 0 && load[R"(request_rate{over="1s"})"] == 0 &&
           load[R"(requests_total{outcome="failed"})"] > 0;
  }));
  EXPECT_EQ(load[R"(phase{phase="measuring"})"], 1);
  const LoadRun report = load.stop();
  const std::string step = R"(step="a \"quoted\" \\ name")";
  const std::pair<std::string, std::string> counts[] = {
      {R"(requests_total{outcome="valid"})", "/requests/valid"},
      {R"(requests_total{outcome="failed"})", "/requests/failed"},
      {R"(failures_total{cause="status"})", "/requests/failed"},
      {R"(rounds_total{outcome="failed"})", "/rounds/failed"},
      {"step_requests_total{" + step + R"(,outcome="valid"})", "/steps/0/requests/valid"},
      {R"(step_requests_total{step="broken",outcome="not_valid"})", "/steps/1/requests/failed"}};
  for (const auto& [sample, pointer] : counts) EXPECT_EQ(load[sample], report[pointer]) << sample;
  const std::pair<std::string, std::string> times[] = {
      {R"(latency_percentile_seconds{over="run",percentile="50"})", "/latency_ms/p50"},
      {R"(latency_percentile_seconds{over="run",percentile="99"})", "/latency_ms/p99"},
      {"step_latency_seconds{" + step + R"(,quantile="0.99"})", "/steps/0/latency_ms/p99"}};
  for (const auto& [sample, pointer] : times)
    EXPECT_NEAR(load[sample] * 1000, report[pointer], 1e-6) << sample;
}

TEST_F(LiveMetrics, CoverEveryKindOfRun) {
  const std::string targets = files_.write("targets.txt", "/echo\n/bytes/10\n");
  std::vector<std::pair<Arguments, std::string>> runs{
      {{server_.url("/echo")}, "latency_seconds_count"},
      {{"ws" + server_.url("/ws").substr(4)}, R"(request_rate{over="run"})"},
      {{server_.url("/events?count=100000&interval=50"), "--workload=events"}, R"(message_rate{over="1s"})"},
      {{server_.url("/v1/chat/completions"), "--workload=chat", "--model=m"}, "tokens_total"},
      {{server_.url(), "--targets=" + targets}, R"(step_requests_total{step="/bytes/10",outcome="valid"})"},
      {{server_.url("/echo"), "--shard=1/2"}, R"(requests_total{outcome="valid"})"},
      {{server_.url("/echo"), "--find_max_rate", "--threshold=p99<60s"},
       R"(requests_total{search_run="1",outcome="valid"})"}};
  if (build_setting("HELLO_WITH_LUA") == "ON") {
    const std::string script =
        files_.write("s.lua", "function request() wrk.step('named') return wrk.format() end");
    runs.push_back({{server_.url("/echo"), "-s", script}, R"(step_latency_seconds_count{step="named"})"});
  }
  for (const auto& kind : runs) {
    WatchedLoad load(kind.first + Arguments{"-d90", "-c2", "--rate=20"});
    EXPECT_TRUE(load.reaches([&] { return load[kind.second] > 0; })) << kind.second;
    EXPECT_EQ(load.stop().status, 130) << kind.second;
  }
}

TEST_F(LiveMetrics, MistakesAreNamedBeforeAnyRequest) {
  const auto refusal = [&](const Arguments& flags, int status) {
    const Outcome outcome = run(Arguments{performance_program(), server_.url("/echo"), "-n2", "-c2"} + flags);
    EXPECT_EQ(outcome.status, status) << outcome;
    return outcome.err;
  };
  EXPECT_THAT(refusal({"--metrics_port=65536"}, 2), HasSubstr("--metrics_port: "));
  EXPECT_THAT(refusal({"--metrics_port=65535+{rank}", "--shard=1/2"}, 2), HasSubstr("--metrics_port: "));
  EXPECT_THAT(refusal({"--metrics_address=127.0.0.1"}, 2), HasSubstr("needs --metrics_port"));
  EXPECT_THAT(refusal({"--metrics_port=0", "--metrics_address=127.0.0.1:1"}, 2), HasSubstr("address alone"));
  // The second shard's port is the one that the server has.
  EXPECT_THAT(
      refusal({"--metrics_port=" + std::to_string(server_.port() - 1) + "+{rank}", "--shard=1/2"}, 3),
      HasSubstr(":" + std::to_string(server_.port()) + ": Address already in use; check --metrics_port"));
  EXPECT_EQ(server_.metric("hello_requests_total"), 0);
}

}  // namespace
}  // namespace hello::e2e
