#include "study/plan.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "cli/secrets.hpp"
#include "report/wording.hpp"
#include "study/shell.hpp"

namespace hello::study {
namespace {

using testing::ElementsAre;

TEST(Plan, ReadsVariationsAsTyped) {
  EXPECT_THAT(parse_variation(R"(--stages=1s:5\,2s:5, 3s:9)").values, ElementsAre("1s:5,2s:5", "3s:9"));
  EXPECT_EQ(parse_variation("server.echo-request-lag=0").name, "server.echo_request_lag");
  for (const char* wrong : {"", "rate", "=1", "rate=", "rate=1,,2", "rate=1,1"}) {
    EXPECT_THROW(parse_variation(wrong), UsageError) << wrong;
  }
  for (const char* wrong : {"serve {port}", "=serve {port}", "a=serve", "serve --port={port}"}) {
    EXPECT_THROW(parse_server_command(wrong), UsageError) << wrong;
  }
}

TEST(Plan, IsTheFullGridWithRepeatsInterleaved) {
  const auto runs = plan_runs({{}, {{"rate", {"1", "2"}}}, {{"a", "a {port}"}, {"b", "b {port}"}}, 2});
  ASSERT_EQ(runs.size(), 8);
  EXPECT_EQ(report::varied_text(runs[1].place.varied), "rate=1, server=b");
  EXPECT_EQ(runs[3].place.repeat, 1);
  EXPECT_EQ(runs[4].place.repeat, 2);
  EXPECT_EQ(runs[4].place.varied, runs[0].place.varied);
}

TEST(Plan, GivesEachFlagToItsProgram) {
  const PlannedRun run =
      plan_runs({{{"tls", "on"}, {"url", "/echo"}, {"link_queue", "20ms"}, {"duration", "1"}},
                 {{"bandwidth", {"5mbit"}}, {"server.echo_request_lag", {"7"}}}})
          .at(0);
  EXPECT_THAT(as_arguments(run.flags), ElementsAre("--duration=1"));
  EXPECT_THAT(as_arguments(run.hello_flags), ElementsAre("--echo_request_lag=7"));
  EXPECT_TRUE(run.tls && !run.has_own_target && run.path == "/echo");
  EXPECT_EQ(run.link->bits_per_second, 5'000'000);
  EXPECT_EQ(run.link->burst_bits, 32'000);
  EXPECT_EQ(run.link->queue, std::chrono::milliseconds(20));
}

TEST(Plan, RefusesContradictions) {
  const Flag url{"url", "http://localhost:1/"};
  const Study wrong[] = {
      {{url, {"bandwidth", "1mbit"}}},
      {{url}, {}, {{"a", "a {port}"}}},
      {{url}, {{"server.seed", {"1"}}}},
      {{}, {{"server.port", {"1"}}}},
      {{}, {{"rate", {"1"}}, {"rate", {"2"}}}},
      {{}, {{"bandwidth", {"1mbit", "10mbps"}}}},
      {{{"link_burst", "64kbit"}}},
      {{{"bandwidth", "1mbit"}, {"link_burst", "1kbit"}}},
      {{}, {{"rate", {"1", "2"}}}, {}, 5001},
  };
  for (const Study& study : wrong) EXPECT_THROW(plan_runs(study), UsageError) << command_text(study);
}

TEST(Plan, TheCommandIsTheSameInAnyOrderAndHoldsNoSecret) {
  EXPECT_EQ(command_text({{{"user", "ann:hunter2"}, {"rate", "2"}}, {{"header", {"Cookie: a", "X: 1,2"}}}}),
            R"(performance study --rate=2 --user='ann:***' --vary='header=Cookie: ***,X: 1\,2')");
  const auto runs = plan_runs({{}, {{"user", {"a:x", "a:y"}}}});
  EXPECT_EQ(runs[1].place.varied[0].second, "a:*** #2");
}

TEST(Plan, TheCommandKeepsEveryValueOfAFlagInOrder) {
  EXPECT_EQ(command_text({{{"script_argument", "b"},
                           {"allow_origin", "http://a.test"},
                           {"script_argument", "a"},
                           {"allow_origin", "http://b.test"}}}),
            "performance study --allow_origin=http://a.test --allow_origin=http://b.test "
            "--script_argument=b --script_argument=a");
}

TEST(Plan, TheCommandPutsEachGroupBeforeItsOwnFlags) {
  const Flags flags{{"group", "web"},
                    {"group", "api"},
                    {"web.header", "A:1"},
                    {"web.header", "B:2"},
                    {"api.rate", "5"},
                    {"expect_body_contains", "x"},
                    {"expect_body_contains", "y"}};
  EXPECT_EQ(command_text({flags, {{"web.rate", {"1", "2"}}}}),
            "performance study --expect_body_contains=x --expect_body_contains=y --vary=web.rate=1,2 "
            "--group=web --header=A:1 --header=B:2 --group=api --rate=5");
}

TEST(Secrets, AreHiddenWhereverTheyAreNamed) {
  for (const char* text :
       {"serve --password hunter2 -v", "TOKEN=hunter2 serve", "serve --api-key='a hunter2'",
        "http://ann:hunter2@host/", "/x?a=1&access_token=hunter2&b=2", R"({"password": "a\"hunter2"})",
        "curl -H 'Authorization: Bearer hunter2'"}) {
    EXPECT_THAT(without_secrets(text), testing::Not(testing::HasSubstr("hunter2")));
  }
  EXPECT_EQ(shown_value("url", "ann:hunter2@host:1/a@b"), "***@host:1/a@b");
  const std::string harmless =
      "serve --tls_key={key} --auth_file=users --keyless --port {port} http://host/a@b";
  EXPECT_EQ(without_secrets(harmless), harmless);
}

TEST(Shell, AFilledValueStaysOneWordInAnyQuotes) {
  EXPECT_EQ(fill_command(R"(x {a} '{a}' "{a}" \"{b}:{b} {c})", {{"a", "$(it's)"}, {"b", "80"}}),
            R"sh(x '$(it'\''s)' '''$(it'\''s)''' ""'$(it'\''s)'"" \"80:80 {c})sh");
}

}  // namespace
}  // namespace hello::study
