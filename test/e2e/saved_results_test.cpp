#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class SavedResults : public testing::Test {
 protected:
  static Outcome performance(const Arguments& arguments, std::string_view input = "") {
    return run(Arguments{performance_program()} + arguments, input);
  }

  std::string saved(const std::string& name, const std::string& target, const Arguments& flags) const {
    const Outcome outcome = performance(flags + Arguments{server.url(target), "--json=" + files.path(name)});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return files.path(name);
  }

  HelloServer server{{"--echo_lag_distribution=uniform", "--echo_request_lag=5"}};
  TempFolder files;
};

TEST_F(SavedResults, AreRedrawnExactly) {
  const auto outputs = [&](const std::string& stem) {
    Arguments flags;
    for (const char* kind : {"json", "csv", "html", "hlog"})
      flags.push_back("--"s + kind + "=" + files.path(stem + kind));
    return flags;
  };
  const Outcome live = performance(outputs("live.") + Arguments{server.url(), "-n200", "--threshold=p50<1m"});
  const Outcome redrawn = performance(Arguments{"report", files.path("live.json")} + outputs("again."));
  EXPECT_EQ(redrawn.status, 0) << redrawn;
  EXPECT_EQ(redrawn.out, live.out);
  for (const std::string kind : {"json", "csv", "html", "hlog"}) {
    EXPECT_EQ(read_file(files.path("again." + kind)), read_file(files.path("live." + kind))) << kind;
  }
  const std::string pretty = json::parse(read_file(files.path("live.json"))).dump(2);
  EXPECT_EQ(performance({"report", "-"}, pretty).out, live.out);
  EXPECT_EQ(performance({"report", "-", "--threshold=p50<1us"}, pretty).status, 1);
}

TEST_F(SavedResults, SeveralMakeATable) {
  const Outcome outcome =
      performance({"report", saved("a", "/", {"-n9", "-c1"}), saved("b", "/", {"-n9", "-c3"}), "--csv=-"});
  EXPECT_THAT(outcome.out, testing::ContainsRegex("^num_connections,request_rate,.*\n1,.*\n3,"));
  const Outcome wrong = performance({"report", files.path("a"), files.write("notes.txt", "hello")});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_THAT(wrong.err, HasSubstr("notes.txt: it holds no result"));
}

TEST_F(SavedResults, ARegressionFailsOnRequest) {
  const std::string quick = saved("quick", "/?lag=0", {"-n16"});
  const std::string slow = saved("slow", "/?lag=1500", {"-n16"});
  const Outcome shown = performance({"compare", quick, slow});
  EXPECT_EQ(shown.status, 0);
  EXPECT_THAT(shown.out, HasSubstr("The settings differ: url"));
  EXPECT_EQ(performance({"compare", quick, slow, "--max_regression=10%"}).status, 1);
  EXPECT_EQ(performance({"compare", slow, quick, "--max_regression=10%"}).status, 0);
  EXPECT_EQ(performance({"compare", quick}).status, 2);
}

TEST_F(SavedResults, TheIntervalLogIsReadByHdrHistogram) {
  REQUIRE_PROGRAM("python3");
  if (run({"python3", "-c", "import hdrh"}).status != 0)
    GTEST_SKIP() << "Python's hdrhistogram is not installed";
  const std::string log = files.path("run.hlog");
  const json result =
      json::parse(read_file(saved("run", "/", {"--rate=500", "-n1000", "--warmup=0.3", "--hlog=" + log})));
  const Outcome reader = run({"python3", source_path("test/e2e/read_hlog.py"), log});
  ASSERT_EQ(reader.status, 0) << reader;
  const json read = json::parse(reader.out);
  EXPECT_EQ(read["count"], 1000);
  for (const char* percentile : {"p50", "p90"}) {
    const double ours = result["latency_ms"][percentile];
    EXPECT_NEAR(read[percentile], ours, ours / 1000);
  }
  const WallTime start = *parse_rfc3339(result["started_at"].get<std::string>());
  EXPECT_NEAR(read["starts"].at(1), to_seconds(start.time_since_epoch()) + 1, 0.01);
}

}  // namespace
}  // namespace hello::e2e
