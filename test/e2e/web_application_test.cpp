// Users, cookies, redirects and compression, against Django and nginx.

#include <fmt/format.h>

#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/load_run.hpp"
#include "support/nginx.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string read_example(const std::string& name) {
  return read_file(source_path("docs/examples/scenarios/" + name));
}

/// Django behind nginx, with TLS and gzip, and the manual's scenario with shorter pauses.
class DjangoShop : public testing::Test {
 protected:
  static constexpr int kAccounts = 30;

  void SetUp() override {
    REQUIRE_PROGRAM("nginx");
    if (run({"/usr/bin/python3", "-c", "import django, gunicorn"}).status != 0)
      GTEST_SKIP() << "Django or gunicorn is not installed";
    site_.emplace(Arguments{"/usr/bin/python3", "-B", source_path("test/e2e/django_shop.py"), folder_.path(),
                            std::to_string(kAccounts)});
    ASSERT_TRUE(eventually([&] { return site_->out().starts_with("ready") || !site_->running(); }, 90s));
    ASSERT_TRUE(site_->running()) << site_->err();
    nginx_.emplace(kHttp1Tls,
                   fmt::format("gzip on; gzip_types *; gzip_min_length 1; location / {{ proxy_pass "
                               "http://unix:{}; proxy_set_header Host $http_host; "
                               "proxy_set_header X-Forwarded-Proto $scheme; }}",
                               folder_.path("site.sock")));
    std::string scenario = read_example("shop.json");
    scenario.replace(scenario.find("1s..3s"), 6, "10ms..30ms");
    flags_ = nginx_->url_flags("/") + Arguments{"--compressed",
                                                "--scenario=" + folder_.write("shop.json", scenario),
                                                "-HReferer: " + nginx_->url_flags("/").back()};
    folder_.write("receipt.txt", read_example("receipt.txt"));
    std::string accounts = "\xef\xbb\xbfName;Password\r\n";
    for (int n = 1; n <= kAccounts; ++n) accounts += fmt::format("user{0};\"example-{0}\"\r\n", n);
    folder_.write("accounts.csv", accounts);
  }

  std::multiset<std::string> logged(std::string_view kind) {
    std::multiset<std::string> found;
    const std::string log = site_->out();
    for (std::string_view line : split(log, '\n')) {
      if (take_until(line, ' ') == kind) found.emplace(line);
    }
    return found;
  }

  TempFolder folder_;
  std::optional<Process> site_;
  std::optional<Nginx> nginx_;
  Arguments flags_;
};

TEST_F(DjangoShop, AJourneyRenewsItsTokenAndItsCountsAreTheServers) {
  std::string journey = read_example("shop.lua");
  journey.replace(journey.find("1s..3s"), 6, "50ms..90ms");
  const Arguments job = nginx_->url_flags("/") + Arguments{"--num_users=4", "-t2", "-d4s"};
  const LoadRun renewing = load(job, {"--scenario=" + folder_.write("shop.lua", journey)});
  ASSERT_EQ(renewing.status, 0) << renewing;
  EXPECT_GT(logged("token").count("user4"), 1);
  EXPECT_EQ(renewing["/steps/0/requests/valid"], logged("token").size());
  EXPECT_EQ(renewing["/steps/1/requests/valid"], logged("api").count("list"));
  EXPECT_EQ(renewing["/steps/2/requests/valid"], logged("api").count("item"));

  journey.replace(journey.find("- 2"), 3, "+ 9");
  const LoadRun expiring = load(job, {"--scenario=" + folder_.write("shop.lua", journey)});
  EXPECT_EQ(expiring.status, 1);
  EXPECT_THAT(expiring.out, AllOf(HasSubstr("the token has expired"), Not(HasSubstr("example-"))));
}

TEST_F(DjangoShop, EachAccountLogsInExactlyOnceOverTwoShards) {
  const Arguments job =
      flags_ + Arguments{"--num_users=30", "-t2", "-n600", "--threshold=*:p95<20s,round.p95<60s"};
  Load first(job + Arguments{"--shard=0/2"});
  const LoadRun shards[] = {Load(job + Arguments{"--shard=1/2"}).wait(), first.wait()};
  double uploads = 0;
  for (const LoadRun& shard : shards) {
    EXPECT_EQ(shard.status, 0) << shard;
    EXPECT_EQ(shard["/users/started"], 15);
    EXPECT_EQ(shard["/rounds/completed"], shard["/steps/4/requests/valid"]);
    EXPECT_THAT(shard.out, HasSubstr("(after decoding)"));
    uploads += shard["/rounds/completed"];
  }
  std::multiset<std::string> everyone;
  for (int n = 1; n <= kAccounts; ++n) everyone.insert(fmt::format("user{}", n));
  EXPECT_EQ(logged("login"), everyone);
  EXPECT_EQ(logged("upload").count(fmt::format("Receipt {}", read_example("receipt.txt").size())), uploads);

  const Outcome merged =
      run({performance_program(), "merge", "--json=-", folder_.write("0.json", shards[0].result.dump()),
           folder_.write("1.json", shards[1].result.dump())});
  const auto total = nlohmann::json::parse(merged.out);
  EXPECT_EQ(total.at("users").at("peak"), 30);
  EXPECT_EQ(total.at("rounds").at("completed"), uploads);
  EXPECT_EQ(total.at("histograms").at("round").at("count"), uploads);
}

TEST_F(DjangoShop, TryShowsOneRoundWithoutItsSecrets) {
  const Outcome shown = run(Arguments{performance_program(), "try", "--num_users=500", "-d1h"} + flags_);
  EXPECT_EQ(shown.status, 0) << shown;
  EXPECT_THAT(
      shown.out,
      AllOf(HasSubstr("== log in\n> POST https://localhost:"), HasSubstr("username=user1&password=***"),
            HasSubstr("< 302\n"), HasSubstr("sessionid=***"), HasSubstr("< Content-Encoding: gzip"),
            HasSubstr("< <p>Welcome, user1.</p>"), HasSubstr(R"(name="csrfmiddlewaretoken" value="***")"),
            HasSubstr("capture: next is ?page=2"), HasSubstr("check: 2 at /page"),
            Not(HasSubstr("example-1"))));
  EXPECT_THAT(shown.out, Not(testing::ContainsRegex("[a-zA-Z0-9]{32}[^a-zA-Z0-9-]")));
  EXPECT_EQ(logged("upload").size(), 1U);

  // The manual says that Django needs the Referer, which is the last flag.
  const Outcome forbidden =
      run(Arguments{performance_program(), "try"} + Arguments(flags_.begin(), flags_.end() - 1));
  EXPECT_THAT(forbidden.out,
              AllOf(HasSubstr("< 403\n"), HasSubstr("Referer header"), Not(HasSubstr("\n<html"))));

  folder_.write("accounts.csv", "name,password\nuser1,mistaken\n");
  const Outcome refused = run(Arguments{performance_program(), "try"} + flags_);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.out, AllOf(HasSubstr("Please enter a correct username"),
                                 HasSubstr("FAILED: the step 'log in' failed"), Not(HasSubstr("mistaken"))));
}

TEST(WebApplication, TheManualOpensWithTheTestedScenario) {
  const std::string scenario = read_example("shop.json");
  EXPECT_THAT(read_file(source_path("docs/scenarios.adoc")), HasSubstr(scenario));
  EXPECT_LE(std::ranges::count(scenario, '\n'), 25);
}

class Redirects : public OverProtocols {
  void SetUp() override { REQUIRE_PROGRAM("nginx"); }
};
RUN_OVER_ALL_PROTOCOLS(Redirects);

TEST_P(Redirects, LeadOnlyToNamedOriginsAndLeaveCredentialsBehind) {
  Nginx other(GetParam(),
              R"(return 200 "auth=[$http_authorization] key=[$http_x_api_key] kept=[$http_x_trace]";)");
  const std::string elsewhere = other.url_flags("").back();
  Nginx site(GetParam(), "keepalive_requests 3; location /away { return 302 " + elsewhere +
                             "/; } location / { return 301 /away; }");
  const Arguments flags = site.url_flags("/") + Arguments{"-L",
                                                          "-n20",
                                                          "-c2",
                                                          "--user=a:b",
                                                          "-HX-Api-Key: k",
                                                          "-HX-Trace: 7",
                                                          "--expect_body_contains=auth=[] key=[] kept=[7]"};
  const LoadRun refused = load(flags);
  EXPECT_EQ(refused["/errors/redirect"], 20);
  EXPECT_THAT(refused.out, HasSubstr("--allow_origin=" + elsewhere));
  const LoadRun followed = load(flags, {"--allow_origin=" + elsewhere});
  EXPECT_EQ(followed["/requests/valid"], 20) << followed;
  EXPECT_EQ(other.stop().size(), 20U);
  EXPECT_EQ(site.stop().size(), 80U);
  EXPECT_EQ(load(flags, {"--allow_origin=" + elsewhere}).status, 3);
}

TEST_P(Redirects, LeaveSecretVariablesBehindUnderAnyName) {
  Nginx other(GetParam(), R"(return 200 "[$http_x_tenant][$http_x_pin][$http_x_trace]";)");
  const std::string elsewhere = other.url_flags("").back();
  Nginx site(GetParam(), "return 302 " + elsewhere + "/;");
  const TempFolder folder;
  const std::string scenario = folder.write("s.json", R"({"format": 1, "variables": {
      "a": {"list": ["walrus-violet"], "secret": true}, "b": {"list": ["7"], "secret": true}, "c": {"list": ["77"]}},
      "steps": [{"path": "/", "headers": {"X-Tenant": "id ${a}", "X-Pin": "${b}", "X-Trace": "${c}"},
                 "expect": {"body": "[][][77]"}}]})");
  const LoadRun run = load(site.url_flags("/"),
                           {"-L", "-n2", "-c1", "--allow_origin=" + elsewhere, "--scenario=" + scenario});
  EXPECT_EQ(run["/requests/valid"], 2) << run;
}

TEST(WebApplication, AStudyVariesTheUsersAndASearchTheirRate) {
  const HelloServer server({"--echo_request_lag=50"});
  const TempFolder folder;
  const Outcome study = run(Arguments{performance_program(), "study", "--vary=num_users=1,3", "-n6",
                                      "--out=" + folder.path("study")} +
                            server.target_flags());
  EXPECT_EQ(study.status, 0) << study;
  // Two users at once can manage at most 40 rounds a second.
  const LoadRun search =
      load(server.target_flags(), {"--find_max_rate", "--user_rate=20", "--num_users=2", "-d500ms", "-T2s"});
  EXPECT_THAT(search.out, HasSubstr("users/s"));
  if (search.result.at("config").contains("max_rate")) {
    EXPECT_LT(search["/config/max_rate"], 45) << search;
  }
  EXPECT_GT(search.result.at("search").size(), 1U);
}

TEST(WebApplication, FlagsThatCannotWorkTogetherAreNamed) {
  const std::pair<Arguments, const char*> cases[] = {
      {{"--num_users=5", "-c5"}, "each user has its own connection"},
      {{"--user_rate=5", "--rate=5"}, "the users decide when to send"},
      {{"--user_stages=1s:0"}, "there would never be a user"},
      {{"--user_stages=1s:2.5"}, "--user_stages"},
      {{"--user_stages=1s:5", "--warmup=1s"}, "must be shorter"},
      {{"--allow_origin=localhost"}, "give a scheme"},
      {{"--user_rate=2", "-d3s", "--scenario=" + source_path("docs/examples/scenarios/shop.json")},
       R"(has 4 rows, but "unique" needs 6)"}};
  for (const auto& [flags, message] : cases) {
    const Outcome outcome = run(Arguments{performance_program(), "http://127.0.0.1:1/"} + flags);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace hello::e2e
