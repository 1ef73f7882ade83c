
#include <gmock/gmock.h>

#include "../temporary_folder.hpp"
#include "base/errors.hpp"
#include "planning.hpp"

namespace hello::load {
namespace {

using namespace std::literals;

using testing::HasSubstr;

std::string setting(const Arguments& options, const std::string& name) {
  return stats::config_text(plan_of(options).config, name);
}

TEST(Plan, TheDefaultsAreAnEchoOfTenSeconds) {
  const stats::Config expected{{"url", "http://localhost:8080/"s},
                               {"tls", false},
                               {"http2", false},
                               {"timeout", 30.0},
                               {"workload", "echo"s},
                               {"keep_alive", true},
                               {"expect_status", "2xx"s},
                               {"duration", 10.0},
                               {"warmup", 0.0},
                               {"num_connections", 16L},
                               {"in_flight", 1L},
                               {"num_threads", 1L},
                               {"payload_size", 2000L},
                               {"seed", 1L}};
  EXPECT_EQ(plan_of({"--num_threads=1"}).config, expected);
}

TEST(Plan, OptionsReachThePartThatNeedsThem) {
  const Plan plan =
      plan_of({"ann:pw@localhost:1/a", "--tls", "--resend", "--method=put", "-H", "Connection: close", "-c2",
               "-t8", "-d1min", "--stages=2s:10,3s:10", "--seed=7"});
  EXPECT_EQ(plan.client.url.text(), "https://localhost:1/a");
  EXPECT_FALSE(plan.client.keep_alive);
  EXPECT_TRUE(plan.client.resend);
  EXPECT_EQ(plan.config.at("resend"), stats::ConfigValue(true));
  EXPECT_EQ(plan.title, "request");
  EXPECT_EQ(stats::config_text(plan.config, "method"), "PUT");
  EXPECT_THAT(plan.secrets, testing::Contains("YW5uOnB3"));
  EXPECT_EQ(plan.load.seed, 7);
  EXPECT_EQ(plan.run.threads, 2);
  EXPECT_EQ(plan.run.duration, 5s);
}

void expect_refused(const std::vector<std::pair<Arguments, std::string>>& mistakes) {
  for (const auto& mistake : mistakes)
    EXPECT_THAT([&] { plan_of(mistake.first); },
                testing::ThrowsMessage<UsageError>(HasSubstr(mistake.second)));
}

TEST(Plan, RefusesWhatMakesNoSenseAndNamesTheFlag) {
  expect_refused({
      {{"localhost", "--target_port=1"}, "--target_port and a URL contradict"},
      {{"http://localhost", "--tls"}, "--tls and the URL contradict"},
      {{"--target_host=localhost:1"}, "--target_host takes a name"},
      {{"--target_port=65536"}, "--target_port: '65536' is not from 1 to 65535"},
      {{"-T0"}, "--timeout"},
      {{"--ca_cert=ca.pem", "--insecure"}, "--insecure and --ca_cert contradict"},
      {{"--client_cert=client.pem"}, "--client_cert needs --tls"},
      {{"--workload=ehco"}, "--workload: 'ehco' is not one of echo, ack"},
      {{"--scenario=s.json", "--method=GET"}, "--method does not go with --scenario"},
      {{"--scenario=s.json", "--script=s.lua"}, "--script does not go with --scenario"},
      {{"--payload_size=17MiB"}, "--payload_size"},
      {{"--encoding=xml"}, "--encoding does not go with --workload=echo; it is for --workload=publish"},
      {{"--method=G T"}, "--method: 'G T' is not a method"},
      {{"-H", "no colon"}, "--header: write it like"},
      {{"-H", "Authorization: x", "--user=a:b"}, "Authorization header contradict"},
      {{"localhost", "--body=a", "--body_file=b"}, "--body and --body_file contradict"},
      {{"-c0"}, "--num_connections"},
      {{"-cores", "-c2"}, "--num_connections: 'ores'"},
      {{"--nokeep_alive", "--in_flight=2"}, "--in_flight and --nokeep_alive contradict"},
      {{"-c1000", "--in_flight=2001"}, "over the limit of 2,000,000"},
      {{"--duration=-1s"}, "--duration"},
      {{"--warmup=-1s"}, "--warmup"},
      {{"--rate=0"}, "--rate must be more than zero"},
      {{"--rate=1", "--stages=1s:1"}, "--rate and --stages contradict"},
      {{"--arrival=poisson"}, "--arrival needs --rate"},
      {{"-n1", "--find_max_rate"}, "--find_max_rate and --number_of_requests"},
      {{"--threshold=p99", "--threshold=p50<1s"}, "--threshold: 'p99'"},
      {{"--threshold=gap.p99<1s"}, "'gap.p99' is not a figure of this run"},
      {{"--shard=2/2"}, "--shard"},
      {{"-n1", "--shard=0/2"}, "must be at least the 2 shards"},
      {{"--warmup=auto", "--shard=0/2"}, "--warmup=auto and --shard contradict"},
      {{"ws://localhost/", "--body=a"}, "any message from the server would pass"},
  });
}

TEST(Plan, RefusesWhatWouldSwitchAGateOffAndShowsWhatWasMeant) {
  const TemporaryFolder folder;
  const std::string thinks =
      "--scenario=" + folder.write("s.json", R"({"format": 1, "think": 500, "steps": [{"path": "/"}]})");
  expect_refused({
      {{"--threshold=p95<=100"}, "write p95<=100ms or p95<=100s"},
      {{"--threshold=p50<1s,max<1"}, "write max<1ms or max<1s"},
      {{"--threshold=error_rate<0.9"}, "write error_rate<0.9% or error_rate<90%"},
      {{"--threshold=failed_rounds<5"}, "write failed_rounds<5%"},
      {{"-T", "2000"}, "write 2000ms or 2000s"},
      {{"-T", "2000", "-no-ka"}, "write 2000ms or 2000s"},
      {{thinks}, R"(write "500ms" or "500s")"},
      {{"--threshold="}, "--threshold has an empty value"},
      {{"--threshold= , "}, "sets no limit"},
      {{"localhost", "--expect_body_contains", ""}, "--expect_body_contains has an empty value"},
      {{"localhost", "--body=@order.json"}, "write --body_file=order.json"},
      {{thinks, thinks}, "--scenario is given twice"},
      {{"-s", "a.lua", "--script=b.lua"}, "--script is given twice"},
      {{"--targets=a", "-f", "b"}, "--targets is given twice"},
  });
  EXPECT_NO_THROW(
      plan_of({"--threshold=p50<0.5,error_rate<0.01,request_rate>100", "-T", "99", "-d", "3000", thinks}));
}

TEST(Plan, TheTargetsCredentialsGoToNoOtherMetricsPage) {
  const auto sent_to = [](const std::string& page) {
    return plan_of({"--user=a:b", "--server_metrics=" + page})
        .run.server_metrics_headers.count("Authorization");
  };
  EXPECT_EQ(sent_to("localhost:8080/metrics"), 1);
  EXPECT_EQ(sent_to("localhost:9090/metrics"), 0);
}

TEST(Plan, ThresholdsAddUp) {
  const Plan plan = plan_of({"--threshold=p99<1ns", "--threshold=error_rate<1%,max<1s"});
  EXPECT_EQ(plan.thresholds.size(), 3);
  EXPECT_EQ(stats::config_text(plan.config, "threshold"), "p99<1ns,error_rate<1%,max<1s");
}

TEST(PlanDigest, FollowsTheContentOfBodies) {
  const TemporaryFolder folder;
  const auto digest = [](const Arguments& options) {
    return setting(options + Arguments{"localhost"}, "content_digest");
  };
  const std::string file = folder.write("file", "a");
  EXPECT_EQ(digest({"--body=a"}), digest({"--body_file=" + file}));
  EXPECT_NE(digest({"--body=a"}), digest({"--body=b"}));
  EXPECT_NE(digest({"--body=a"}), digest({"--expect_body_file=" + file}));
  EXPECT_NE(digest({"--expect_body_file=" + file}),
            digest({"--expect_body_file=" + folder.write("other", "b")}));
  const std::string filler(100'000, 'x');
  EXPECT_NE(digest({"--body=" + filler + "a"}), digest({"--body=" + filler + "b"}));
  EXPECT_NE(digest({"--header=A: " + filler + "a"}), digest({"--header=A: " + filler + "b"}));
}

TEST(PlanDigest, FollowsWhatAScenarioDoesAndNotHowItIsSaved) {
  const TemporaryFolder folder;
  const auto digest = [&](const std::string& text) {
    return setting({"--scenario=" + folder.write("s.json", text)}, "content_digest");
  };
  const std::string plain = digest(R"({"format":1,"steps":[{"path":"/a"}]})");
  EXPECT_EQ(plain, digest("\xef\xbb\xbf// A note.\r\n"
                          R"({ "format": 1, "description": "x", "steps": [ {"path": "/a"} ] })"));
  EXPECT_NE(plain, digest(R"({"format":1,"steps":[{"path":"/b"}]})"));
  EXPECT_NE(plain, digest(R"({"format":1,"steps":[{"path":"/a","expect":{"status":404}}]})"));
}

TEST(PlanDigest, TellsSecretsApartButOnlyInTheHiddenDigest) {
  const TemporaryFolder folder;
  const auto places = [&](const std::string& secret) {
    const auto scenario = [&](const std::string& name, const std::string& variables) {
      return Arguments{
          "--scenario=" +
          folder.write(name, R"({"format": 1, "steps": [{"path": "/"}], "variables": )" + variables + "}")};
    };
    return std::vector<Arguments>{
        {"--url=localhost/?token=" + secret},
        {"--url=ann:" + secret + "@localhost"},
        {"--header=X-Api-Key: " + secret},
        {"--user=ann:" + secret},
        {"localhost", R"(--body={"password": ")" + secret + "\"}"},
        scenario("list", R"({"password": {"list": [")" + secret + "\"]}}"),
        scenario("table",
                 R"({"a": {"table": {"columns": ["id", "password"], "rows": [[1, ")" + secret + "\"]]}}}"),
    };
  };
  std::vector<stats::Config> first;
  for (const Arguments& options : places("hunter2")) first.push_back(plan_of(options).config);
  const std::vector<Arguments> second = places("hunter3");
  for (std::size_t i = 0; i < first.size(); ++i) {
    stats::Config other = plan_of(second[i]).config;
    EXPECT_NE(other.at("hidden_digest"), first[i].at("hidden_digest")) << i;
    other["hidden_digest"] = first[i]["hidden_digest"];
    EXPECT_EQ(other, first[i]) << i;
  }
}

}  // namespace
}  // namespace hello::load
