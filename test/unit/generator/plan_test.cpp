#include "generator/plan.hpp"

#include <gmock/gmock.h>

#include "../temporary_folder.hpp"
#include "base/errors.hpp"

namespace hello::load {
namespace {

using namespace std::literals;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

std::string setting(const Options& options, const std::string& name) {
  return stats::config_text(make_plan(options).config, name);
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
                               {"seed", 1L}};
  EXPECT_EQ(make_plan({.num_threads = 1}).config, expected);
}

TEST(Plan, OptionsReachThePartThatNeedsThem) {
  const Plan plan = make_plan({.url = "ann:pw@localhost:1/a",
                               .tls = true,
                               .resend = true,
                               .method = "put",
                               .headers = {"Connection: close"},
                               .num_connections = 2,
                               .num_threads = 8,
                               .duration = 1min,
                               .stages = "2s:10,3s:10",
                               .seed = 7});
  EXPECT_EQ(plan.client.url.text(), "https://localhost:1/a");
  EXPECT_FALSE(plan.client.keep_alive);
  EXPECT_TRUE(plan.client.resend);
  EXPECT_EQ(plan.config.at("resend"), stats::ConfigValue(true));
  EXPECT_EQ(plan.workload.name, "request");
  EXPECT_EQ(plan.workload.method, "PUT");
  EXPECT_EQ(plan.workload.headers.find("Authorization"), "Basic YW5uOnB3");
  EXPECT_EQ(plan.workload.seed, 7);
  EXPECT_EQ(plan.run.threads, 2);
  EXPECT_EQ(plan.run.duration, 5s);
}

TEST(Plan, RefusesWhatMakesNoSenseAndNamesTheFlag) {
  const std::vector<std::pair<Options, std::string>> mistakes{
      {{.url = "localhost", .target_port = 1}, "--target_port and a URL contradict"},
      {{.url = "http://localhost", .tls = true}, "--tls and the URL contradict"},
      {{.target_host = "localhost:1"}, "--target_host takes a name"},
      {{.target_port = 65536}, "--target_port: '65536' is not from 1 to 65535"},
      {{.timeout = 0s}, "--timeout"},
      {{.ca_cert = "ca.pem", .insecure = true}, "--insecure and --ca_cert contradict"},
      {{.client_cert = "client.pem"}, "--client_cert needs --tls"},
      {{.workload = "ehco"}, "--workload: 'ehco' is not one of echo, ack"},
      {{.scenario = "s.json", .method = "GET"}, "--scenario and --method contradict"},
      {{.payload_size = 17 * kMiB}, "--payload_size"},
      {{.encoding = "xml"}, "--encoding needs --workload=publish"},
      {{.method = "G T"}, "--method: 'G T' is not a method"},
      {{.headers = {"no colon"}}, "--header: write it like"},
      {{.headers = {"Authorization: x"}, .user = "a:b"}, "Authorization header contradict"},
      {{.body = "", .body_file = "b"}, "--body and --body_file contradict"},
      {{.expect_body_contains = ""}, "would check nothing"},
      {{.num_connections = 0}, "--num_connections"},
      {{.keep_alive = false, .in_flight = 2}, "--in_flight and --nokeep_alive contradict"},
      {{.num_connections = 1000, .in_flight = 2001}, "over the limit of 2,000,000"},
      {{.duration = -1s}, "--duration"},
      {{.warmup = -1s}, "--warmup"},
      {{.rate = NAN}, "--rate must be more than zero"},
      {{.rate = 1, .stages = "1s:1"}, "--rate and --stages contradict"},
      {{.arrival = Arrival::kPoisson}, "--arrival needs --rate"},
      {{.number_of_requests = 1, .find_max_rate = true}, "--find_max_rate and --number_of_requests"},
      {{.thresholds = {"p99", "p50<1s"}}, "--threshold: 'p99'"},
      {{.shard = Shard{2, 2}}, "--shard"},
      {{.number_of_requests = 1, .shard = Shard{0, 2}}, "must be at least the 2 shards"},
      {{.warm_up_until_steady = true, .shard = Shard{0, 2}}, "--warmup=auto and --shard contradict"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { make_plan(mistake.first); },
                testing::ThrowsMessage<UsageError>(HasSubstr(mistake.second)));
  }
}

TEST(Plan, TheTargetsCredentialsGoToNoOtherMetricsPage) {
  const auto sent_to = [](const char* page) {
    return make_plan({.user = "a:b", .server_metrics = page})
        .run.server_metrics_headers.count("Authorization");
  };
  EXPECT_EQ(sent_to("localhost:8080/metrics"), 1);
  EXPECT_EQ(sent_to("localhost:9090/metrics"), 0);
}

TEST(Plan, ThresholdsAddUp) {
  const Plan plan = make_plan({.thresholds = {"p99<1ns", "", "error_rate<1%,max<1s"}});
  EXPECT_EQ(plan.thresholds.size(), 3);
  EXPECT_EQ(stats::config_text(plan.config, "threshold"), "p99<1ns,error_rate<1%,max<1s");
}

TEST(Plan, WarnsOfWhatWasProbablyNotMeant) {
  const TemporaryFolder folder;
  EXPECT_THAT(make_plan({.body = "@" + folder.write("b.json", "{}"), .thresholds = {"p95<=100"}}).warnings,
              ElementsAre(Field(&stats::Warning::message, HasSubstr("--body_file=")),
                          Field(&stats::Warning::message, HasSubstr("means 100 seconds; write p95<=100ms"))));
  EXPECT_THAT(make_plan({.body = "@ann", .thresholds = {"p95<100ms,p50<0.5,request_rate>100"}}).warnings,
              IsEmpty());
}

TEST(PlanDigest, FollowsTheContentOfBodies) {
  const TemporaryFolder folder;
  const auto digest = [](const Options& options) { return setting(options, "content_digest"); };
  const std::string file = folder.write("file", "a");
  EXPECT_EQ(digest({.body = "a"}), digest({.body_file = file}));
  EXPECT_NE(digest({.body = "a"}), digest({.body = "b"}));
  EXPECT_NE(digest({.body = "a"}), digest({.expect_body_file = file}));
  EXPECT_NE(digest({.expect_body_file = file}), digest({.expect_body_file = folder.write("other", "b")}));
  const std::string filler(100'000, 'x');
  EXPECT_NE(digest({.body = filler + "a"}), digest({.body = filler + "b"}));
  EXPECT_NE(digest({.headers = {"A: " + filler + "a"}}), digest({.headers = {"A: " + filler + "b"}}));
}

TEST(PlanDigest, FollowsWhatAScenarioDoesAndNotHowItIsSaved) {
  const TemporaryFolder folder;
  const auto digest = [&](const std::string& text) {
    return setting({.scenario = folder.write("s.json", text)}, "content_digest");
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
      return Options{.scenario = folder.write(
                         name, R"({"format": 1, "steps": [{"path": "/"}], "variables": )" + variables + "}")};
    };
    return std::vector<Options>{
        {.url = "localhost/?token=" + secret},
        {.url = "ann:" + secret + "@localhost"},
        {.headers = {"X-Api-Key: " + secret}},
        {.user = "ann:" + secret},
        {.body = R"({"password": ")" + secret + "\"}"},
        scenario("list", R"({"password": {"list": [")" + secret + "\"]}}"),
        scenario("table",
                 R"({"a": {"table": {"columns": ["id", "password"], "rows": [[1, ")" + secret + "\"]]}}}"),
    };
  };
  std::vector<stats::Config> first;
  for (const Options& options : places("hunter2")) first.push_back(make_plan(options).config);
  const std::vector<Options> second = places("hunter3");
  for (std::size_t i = 0; i < first.size(); ++i) {
    stats::Config other = make_plan(second[i]).config;
    EXPECT_NE(other.at("hidden_digest"), first[i].at("hidden_digest")) << i;
    other["hidden_digest"] = first[i]["hidden_digest"];
    EXPECT_EQ(other, first[i]) << i;
  }
}

}  // namespace
}  // namespace hello::load
