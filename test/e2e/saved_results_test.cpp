#include <filesystem>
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
    for (const char* kind : {"json", "csv", "html", "hlog", "junit"})
      flags.push_back("--"s + kind + "=" + files.path(stem + kind));
    return flags;
  };
  const Outcome live = performance(outputs("live.") + Arguments{server.url(), "-n200", "--threshold=p50<1m"});
  const Outcome redrawn = performance(Arguments{"report", files.path("live.json")} + outputs("again."));
  EXPECT_EQ(redrawn.status, 0) << redrawn;
  EXPECT_EQ(redrawn.out, live.out);
  for (const std::string kind : {"json", "csv", "html", "hlog", "junit"}) {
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
  EXPECT_NE(performance({"compare", slow, quick, "--max_regression=10%"}).status, 1);
  EXPECT_EQ(performance({"compare", quick}).status, 2);
}

TEST_F(SavedResults, AStudysRunThatLeftNoResultIsARegression) {
  ASSERT_EQ(performance({"study", server.url(), "-n20", "--repeat=3", "--out=" + files.path("old")}).status,
            0);
  std::filesystem::copy(files.path("old"), files.path("new"));
  std::filesystem::remove(files.path("new/run-002.json"));
  json manifest = json::parse(read_file(files.path("new/study.manifest")));
  manifest["runs"][1]["failure"] = "the server did not start";
  files.write("new/study.manifest", manifest.dump());
  const Outcome outcome =
      performance({"compare", files.path("old"), files.path("new"), "--max_regression=99%"});
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("the new run itself failed"));
}

TEST_F(SavedResults, JunitHasACaseForEachStepAndThreshold) {
  REQUIRE_PROGRAM("python3");
  const std::string scenario = files.write("s.json", R"({"format": 1, "steps": [
      {"name": "<a> & \"b\"", "path": "/"}, {"name": "pay, then: go", "path": "/?lag=5"}]})");
  const std::string result = saved("run", "/", {"--scenario=" + scenario, "-c1", "-n10"});
  const Outcome report =
      performance({"report", result, "--threshold=*:p50<1m,pay, then: go:p50<1us", "--junit=-"});
  EXPECT_EQ(report.status, 1) << report;
  const Outcome cases = run({"python3", "-c", R"(
import sys, xml.etree.ElementTree as tree
root = tree.parse(sys.stdin).getroot()
print(root.get("tests"), root.get("failures"))
for case in root.iter("testcase"): print(case.get("name"), case.find("failure") is None))"},
                            report.out);
  EXPECT_EQ(cases.out,
            "5 3\nverdict False\n<a> & \"b\" True\npay, then: go False\n<a> & \"b\":p50<1m True\npay, then: "
            "go:p50<1us False\n")
      << cases;

  const Outcome unknown = performance({"report", result, "--threshold=pay:p50<1m"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_THAT(unknown.err, HasSubstr("--threshold: the run has no step 'pay'"));
}

TEST_F(SavedResults, ManyFitInLittleMemory) {
  // Unpacked, the histograms of these shards would take over 400 MiB.
  constexpr int kShards = 1000;
  json shard = json::parse(read_file(saved("one", "/", {"-n20", "--rate=1000", "--shard=0/1"})));
  std::string lines;
  for (int rank = 0; rank < kShards; ++rank) {
    shard["shard"] = {{"rank", rank}, {"count", kShards}};
    lines += shard.dump() + "\n";
  }
  const std::string file = files.write("all", lines);
  // Sanitizers reserve terabytes, so they run without the limit.
  const Arguments limited = build_setting("HELLO_SANITIZE").empty()
                                ? Arguments{"prlimit", "--data=67108864", performance_program()}
                                : Arguments{performance_program()};
  const Outcome merge = run(limited + Arguments{"merge", file});
  EXPECT_THAT(merge.out, HasSubstr("20,000 valid")) << merge;
  const Outcome report = run(limited + Arguments{"report", file, "--html=" + files.path("all.html")});
  EXPECT_THAT(report.out, HasSubstr("PASSED: 1,000 of 1,000 runs")) << report;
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
