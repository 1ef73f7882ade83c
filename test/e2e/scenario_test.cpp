#include "base/files.hpp"
#include "support/hello_server.hpp"
#include "support/load_run.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string example_scenario_flag(const std::string& name) {
  return "--scenario=" + source_path("docs/examples/scenarios/" + name + ".json");
}

class Scenario : public OverProtocols {
 protected:
  LoadRun play(const std::string& text) {
    return load(server_.target_flags(), {"--scenario=" + files_.write("s.json", text), "-c1", "-n20"});
  }

  HelloServer server_{{}, GetParam()};
  TempFolder files_;
};
RUN_OVER_ALL_PROTOCOLS(Scenario);

TEST_P(Scenario, TheExamplesPass) {
  const LoadRun cycle =
      load(server_.target_flags(), {example_scenario_flag("collector-cycle"), "-c1", "-n60"});
  EXPECT_EQ(cycle["/requests/valid"], 60) << cycle;
  EXPECT_EQ(cycle.result.at("steps").size(), 6);
  EXPECT_EQ(cycle.result.at("config").at("scenario"), "collector-cycle.json");
  const LoadRun accept =
      load(server_.target_flags(), {example_scenario_flag("capabilities"), "-c4", "--in_flight=4", "-n2000"});
  EXPECT_EQ(accept["/requests/valid"], 2000) << accept;
  const LoadRun accounts = load(server_.target_flags(), {example_scenario_flag("accounts"), "-c4", "-n40"});
  EXPECT_EQ(accounts["/requests/valid"], 40) << accounts;
}

TEST_P(Scenario, UsesACapturedTokenAndNeverShowsIt) {
  const LoadRun run = play(
      "\xef\xbb\xbf// Logs in.\r\n"
      R"({"format": 1, "variables": {"n": {"counter": 1}}, "steps": [
      {"path": "/echo", "json": {"t": "zebra-quartz-${n}"}, "capture": {"t": {"json": "/t"}}},
      {"path": "/echo", "body": "${t}", "expect": {"body": "zebra-quartz-${n}"}},
      {"path": "/echo", "body": "${t}", "expect": {"status": 404}},
      {"path": "/echo", "json": {"password": "walrus-violet"}, "expect": {"status": 500}}]})");
  EXPECT_EQ(run["/requests/valid"], 10) << run;
  EXPECT_EQ(run["/errors/status"], 10);
  for (const char* secret : {"zebra", "walrus"})
    EXPECT_THAT(run.out + run.err + run.result.dump(), Not(HasSubstr(secret)));
}

TEST_P(Scenario, SendsNoStepThatLacksItsCapture) {
  const LoadRun run = play(R"({"format": 1, "steps": [
      {"path": "/echo", "json": {}, "capture": {"t": {"json": "/t"}}}, {"path": "/echo?t=${t}"}]})");
  EXPECT_EQ(run["/errors/capture"], 20) << run;
}

TEST(ScenarioFlags, MistakesAreRefused) {
  const HelloServer server;
  const TempFolder files;
  const Arguments command = Arguments{performance_program(), "-n1"} + server.target_flags();
  const Outcome both = run(command + Arguments{example_scenario_flag("capabilities"), "--body=x"});
  EXPECT_EQ(both.status, 2);
  EXPECT_THAT(both.err, HasSubstr("--body does not go with --scenario"));
  const Outcome typo = run(command + Arguments{"--scenario=" + files.write("s.json", R"({"step": []})")});
  EXPECT_EQ(typo.status, 2);
  EXPECT_THAT(typo.err, HasSubstr(R"(s.json: /step: unknown member; did you mean "steps"?)"));
}

}  // namespace
}  // namespace hello::e2e
