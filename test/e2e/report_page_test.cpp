#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using testing::HasSubstr;

constexpr const char* kHostile = "</title></svg><img src=x><script>alert(1)</script>";

/// What Chromium makes of a page at the widths of a phone and a desktop. See page_probe.html.
nlohmann::json inspect(const std::string& page, bool dark) {
  const TempFolder profile;
  const Outcome browser =
      run({find_program("chromium"), "--headless", "--no-sandbox", "--disable-gpu",
           "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
           "--allow-file-access-from-files", "--user-data-dir=" + profile.path(),
           dark ? "--blink-settings=preferredColorScheme=0" : "--blink-settings=preferredColorScheme=1",
           "--dump-dom", "file://" + source_path("test/e2e/page_probe.html") + "#" + page});
  const std::size_t start = browser.out.find("<output>") + 8;
  return nlohmann::json::parse(
      *from_base64(browser.out.substr(start, browser.out.find("</output>") - start)));
}

void expect_a_good_page(const std::string& page, const std::string& chart_text) {
  for (const bool dark : {false, true}) {
    const nlohmann::json views = inspect(page, dark);
    ASSERT_EQ(views.size(), 2);
    for (const nlohmann::json& view : views) {
      EXPECT_EQ(view["problems"], nlohmann::json::array()) << view["width"];
      EXPECT_EQ(view["dark"], dark);
      EXPECT_GE(view["charts"], 3);
      EXPECT_THAT(view["text"], testing::AllOf(HasSubstr(kHostile), HasSubstr(chart_text)));
    }
  }
}

TEST(ReportPage, OfARunIsReadableAndInert) {
  REQUIRE_PROGRAM("chromium");
  const HelloServer server;
  const TempFolder files;
  const Outcome outcome =
      run({performance_program(), server.url("/echo"), "--body="s + kHostile, "--expect_body_contains=other",
           "--rate=200", "-d1", "--json=" + files.path("failed.json")});
  EXPECT_EQ(outcome.status, 1) << outcome;
  run(Arguments{performance_program(), "--rate=200", "-d2", "--warmup=1",
                "--json=" + files.path("good.json")} +
      server.target_flags());
  // One page with both the charts of a good run and the failures of a bad one.
  auto result = nlohmann::json::parse(read_file(files.path("good.json")));
  const auto failed = nlohmann::json::parse(read_file(files.path("failed.json")));
  for (const char* member : {"errors", "first_failures"}) result[member] = failed[member];
  run({performance_program(), "report", files.write("both.json", result.dump()),
       "--html=" + files.path("run.html")});
  expect_a_good_page(files.path("run.html"), "warm-up");
}

TEST(ReportPage, OfMergedShardsShowsFailuresAndEachStepOverTime) {
  REQUIRE_PROGRAM("chromium");
  const HelloServer server;
  const TempFolder files;
  const nlohmann::json steps = {{{"name", kHostile}, {"path", "/"}},
                                {{"name", "pay"}, {"path", "/status/200,503"}}};
  const std::string scenario = files.write("s.json", nlohmann::json{{"format", 1}, {"steps", steps}}.dump());
  std::string shards;
  for (const char* shard : {"--shard=0/2", "--shard=1/2"}) {
    shards += run({performance_program(), server.url(), "--scenario=" + scenario, "--rate=200", "-d2", "-c4",
                   "-t2", shard, "--json=-"})
                  .out;
  }
  const Outcome merged =
      run({performance_program(), "merge", "--json=-", "--html=" + files.path("all.html")}, shards);
  const auto result = nlohmann::json::parse(merged.out);
  for (const nlohmann::json& step : result["steps"]) {
    int samples = 0;
    for (const nlohmann::json& slice : step["timeline"]["slices"])
      samples += slice.is_null() ? 0 : slice["count"].get<int>();
    EXPECT_EQ(samples, step["histogram"]["count"]);
  }
  int failures = 0;
  for (const nlohmann::json& second : result["intervals"])
    failures += second.value("/errors/status"_json_pointer, 0);
  EXPECT_EQ(failures, result["statuses"]["503"]);
  EXPECT_THAT(read_file(files.path("all.html")), HasSubstr("<title>pay: latency (ms)"));
  expect_a_good_page(files.path("all.html"), "Failures over time");
}

TEST(ReportPage, OfAStudyIsReadableAndInert) {
  REQUIRE_PROGRAM("chromium");
  const TempFolder files;
  const Outcome outcome = run({performance_program(), "study", "-n50", "--vary=payload_size=10,1000,100KiB",
                               "--vary=header=X-A: a,X-A: "s + kHostile, "--out=" + files.path()});
  ASSERT_EQ(outcome.status, 0) << outcome;
  expect_a_good_page(files.path("report.html"), "valid responses/s");
}

TEST(ReportPage, OfAStudyWithEveryColumnIsNotClipped) {
  REQUIRE_PROGRAM("chromium");
  const TempFolder files;
  auto result = nlohmann::json::parse(read_file(source_path("test/release/results/closed.json")));
  result["link"] = {{"bits_per_second", 10'000'000}, {"sent_mbps", 9.9}, {"received_mbps", 1.2}};
  result["server"] = {{"cpu_seconds", 1}, {"peak_memory_bytes", 1 << 24}};
  result["warnings"] = {{{"code", "connections_never_served"}, {"message", kHostile}}};
  std::string lines;
  for (const int i : {0, 1, 2, 3}) {
    result["study"] = {{"repeat", i / 2 + 1}, {"bottleneck", "connections"}};
    result["study"]["varied"] = {{{"name", "bandwidth"}, {"value", i % 2 == 0 ? "1mbit" : "100mbit"}},
                                 {{"name", "num_connections"}, {"value", "100"}}};
    lines += result.dump() + "\n";
  }
  run({performance_program(), "report", files.write("runs", lines), "--html=" + files.path("runs.html")});
  expect_a_good_page(files.path("runs.html"), "link use back");
}

TEST(ReportPage, OfASearchIsReadableAndInert) {
  REQUIRE_PROGRAM("chromium");
  const HelloServer server;
  const TempFolder files;
  run({performance_program(), server.url(), "--rate=200", "-d2", "--threshold=p99<2s",
       "--json=" + files.path("run.json")});
  auto result = nlohmann::json::parse(read_file(files.path("run.json")));
  result["config"]["max_rate"] = 200;
  for (const int rate : {100, 400, 200}) {
    result["search"].push_back({{"asked_rate", rate},
                                {"valid_rate", std::min(rate, 250)},
                                {"p99_ms", rate * 8},
                                {"passed", rate < 250},
                                {"outcome", kHostile}});
  }
  run({performance_program(), "report", files.write("search.json", result.dump()),
       "--html=" + files.path("search.html")});
  expect_a_good_page(files.path("search.html"), "Highest rate that meets the thresholds: 200 requests/s");
}

}  // namespace
}  // namespace hello::e2e
