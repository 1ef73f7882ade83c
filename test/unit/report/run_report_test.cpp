#include <gmock/gmock.h>

#include "../judge/sample_result.hpp"
#include "../temporary_folder.hpp"
#include "base/errors.hpp"
#include "judge/verdict.hpp"
#include "report/outputs.hpp"
#include "report/run_report.hpp"
#include "report/table.hpp"
#include "results/result_json.hpp"

namespace hello::report {
namespace {

using stats::Result;
using stats::sample_result;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string text_of(const Result& result) {
  return run_text(result, judge(result, {}));
}

TEST(RunText, FitsOneScreenAndNamesTheProtocol) {
  Result result = sample_result();
  result.connections.tls_version = "TLSv1.3";
  result.connections.tls_cipher = "TLS_AES_128_GCM_SHA256";
  const std::string text = text_of(result);
  EXPECT_THAT(text,
              AllOf(testing::StartsWith("PASSED"), HasSubstr("HTTP/1.1, TLSv1.3, TLS_AES_128_GCM_SHA256"),
                    HasSubstr("3,000 in 3.00 s"), HasSubstr("16.0 Mbps sent"), HasSubstr("body checked")));
  EXPECT_LE(std::ranges::count(text, '\n'), 24);
}

TEST(TableText, AlignsWideCharactersAndAccents) {
  EXPECT_EQ(table_text({{"Step", "n"}, {"購物車", "1"}, {"e\u0301", "2"}}),
            "Step    n\n購物車  1\ne\u0301       2\n");
}

TEST(TableText, DropsOnlyTheColumnsThatItMustToFit) {
  const Table table{{"", "a", "b", "c"}, {"x", "1", "2", "3"}};
  const Row dispensable{"absent", "b", "a"};
  EXPECT_EQ(table_text_within(table, 10, dispensable), table_text(table));
  EXPECT_EQ(table_text_within(table, 9, dispensable), "   a  c\nx  1  3\n");
  EXPECT_EQ(table_text_within(table, 4, dispensable), "   c\nx  3\n");
  EXPECT_EQ(table_text_within(table, 3, dispensable), table_text(table));
}

TEST(RunReports, SayThatThereIsNoDataInsteadOfZero) {
  EXPECT_THAT(text_of({}), AllOf(testing::StartsWith("FAILED"), ContainsRegex("Request time +n/a"),
                                 HasSubstr("only the status"), Not(ContainsRegex("nan|inf"))));
  EXPECT_THAT(run_page({}, {}), Not(ContainsRegex("nan|inf")));
}

TEST(RunReports, KeepHostileTextAsText) {
  const std::string hostile = "<script>\x1b[2J\n\xff";
  Result result = sample_result();
  result.config["url"] = result.config[hostile] = result.connections.tls_cipher = hostile;
  result.errors[hostile] = {1, 0, hostile, hostile, hostile, hostile};
  result.findings.emplace_back(stats::Finding("late_start", hostile)).code = hostile;
  result.steps.push_back({hostile});
  EXPECT_THAT(text_of(result), AllOf(Not(HasSubstr("\x1b")), HasSubstr(R"(<script>\x1b[2J\n\xff)")));
  EXPECT_THAT(run_page(result, {}), AllOf(Not(HasSubstr("<script")), Not(HasSubstr("\xff"))));
}

TEST(RunText, ShowsOnlyTheRowsThatApply) {
  Result result = stats::sample_scenario({"pay"});
  result.outage_seconds = result.failing_seconds = 0;
  result.connection_time = {.in_request = 30};
  EXPECT_THAT(text_of(result),
              AllOf(ContainsRegex("p90 +p95 +p99"), ContainsRegex("p50 +p95 +p99 +max"),
                    Not(ContainsRegex("ith failures|First byte|Outage|resend|Connection time"))));
  result.failed_latency.record(std::chrono::seconds(1), 100);
  result.steps[0].failed_latency = result.failed_latency;
  result.first_byte.record(std::chrono::milliseconds(2));
  result.outage_seconds = 0.75;
  result.failing_seconds = 1.5;
  result.requests.resent = 2;
  result.connection_time = {.in_request = 21, .opening = 9};
  result.errors["status"] = {100, 1, "200", "504", "pay", "http://localhost:1/pay"};
  EXPECT_THAT(text_of(result),
              AllOf(ContainsRegex("\nWith failures [^\n]* 1.00 s\n"),
                    ContainsRegex("\n  with failures [^\n]* 1.00 s\n"), ContainsRegex("First byte +2.00 ms"),
                    HasSubstr("; 2 resends"), HasSubstr("70% in requests, 30% opening\n"),
                    HasSubstr("could not be reached for 750 ms (25%), every request failed for 1.50 s (50%)"),
                    HasSubstr("step 'pay', http://localhost:1/pay")));
  EXPECT_THAT(run_page(result, {}), HasSubstr("step &#39;pay&#39;, http://localhost:1/pay"));
}

TEST(RunPage, OfASearchLeadsWithTheRateFound) {
  Result result = sample_result();
  result.is_search = true;
  result.search = {{2000, 1100, std::chrono::seconds(1), false, "failed: <late>"},
                   {1000, 1000, std::nullopt, true, "confirmed"}};
  EXPECT_THAT(text_of(result), testing::StartsWith("FAILED: no rate was confirmed\n"));
  result.max_rate = 1000;
  const std::string page = run_page(result, judge(result, {}));
  EXPECT_LT(page.find("meets the thresholds: 1,000 requests/s"), page.find("PASSED"));
  EXPECT_LT(page.find("Rate delivered at each step"), page.find("Request rate over time"));
  EXPECT_THAT(page, HasSubstr("failed: &#60;late&#62;"));
}

TEST(RunPage, LeadsWithTheVerdictTheFiguresAndTheMissedLimits) {
  Result result = sample_result();
  result.requests.failed = 1000;
  result.failed_latency.record(std::chrono::seconds(2), 1000);
  result.findings.push_back({"late_start", "a warning"});
  const std::string page = run_page(result, judge(result, stats::parse_thresholds("p50<1s,error_rate<1%")));
  std::size_t place = 0;
  for (const char* text : {">FAILED<", ">1,000/s<", ">10.0 ms</strong> 2.00 s with failures", ">25%<",
                           ">Missed</dt><dd>The share of the requests that fail is under",
                           ">Met</dt><dd>50% of the requests take under 1.00 s", "a warning", "<svg"}) {
    place = page.find(text, place);
    ASSERT_NE(place, std::string::npos) << text;
  }
}

TEST(RunPage, MarksTheWarmupAndStaysSmallForALongRun) {
  Result result = sample_result(std::vector<std::uint64_t>(3000, 10));
  EXPECT_THAT(run_page(result, {}), Not(HasSubstr(">warm-up<")));
  stats::add_interval(result.intervals, {.start = -1, .phase = stats::Interval::Phase::kWarmup, .valid = 5});
  const std::string page = run_page(result, {});
  EXPECT_THAT(page, HasSubstr(">warm-up<"));
  EXPECT_LT(page.size(), 400'000);
}

TEST(Csv, NoCellCanRunAsAFormula) {
  EXPECT_EQ(table_csv({{"=1+1", " @x", "-cmd", "-1.5", "a,\"b\"", "x;=1", "\t=1", "two\nlines"}}),
            "'=1+1,' @x,'-cmd,-1.5,\"a,\"\"b\"\"\",\"x;'=1\",\\t=1,two\\nlines\n");
}

TEST(Csv, HasARowPerSecondWithRatesForItsLength) {
  Result result = sample_result({1000, 0, 250});
  result.intervals[2].seconds = 0.5;
  const std::string csv = intervals_csv(result);
  EXPECT_THAT(csv, HasSubstr("\n1,1,measure,0,0,0,0,0,,,,,,,,,,\n2,0.5,measure,250,0,500,8,8,10,10,"));
  EXPECT_THAT(csv, HasSubstr(",mean_ms,p50_ms,p75_ms,p90_ms,p99_ms,p999_ms,p9999_ms,max_ms,p95_ms\n"));
}

TEST(Outputs, AreCheckedBeforeTheRun) {
  const TemporaryFolder folder;
  EXPECT_NO_THROW(check_outputs({{"json", folder / "a"}, {"csv", "-"}}));
  EXPECT_THROW(check_outputs({{"json", "-"}, {"csv", "-"}}), UsageError);
  EXPECT_THROW(check_outputs({{"json", folder / "a"}, {"html", folder / "./a"}}), UsageError);
  EXPECT_THROW(check_outputs({{"hlog", folder / "missing/a"}}), UsageError);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Outputs, TakeStandardOutputByAnyOfItsNames) {
  for (const char* name : {"-", "/dev/stdout", "/dev/fd/1"})
    EXPECT_TRUE(takes_standard_output({{"json", name}}));
  EXPECT_FALSE(takes_standard_output({{"json", "stdout"}}));
}

TEST(Outputs, OneThatFailsLosesNothing) {
  const TemporaryFolder folder;
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  EXPECT_THROW(write_outputs({{"json", folder / "gone/a"}, {"html", folder / "b"}}, sample_result(), {true}),
               UsageError);
  EXPECT_THAT(testing::internal::GetCapturedStdout(), HasSubstr("PASSED"));
  EXPECT_EQ(stats::from_json(testing::internal::GetCapturedStderr()).requests.valid, 3000);
  EXPECT_THAT(read_file(folder / "b"), HasSubstr("</html>"));
}

}  // namespace
}  // namespace hello::report
