#include <gmock/gmock.h>

#include "../temporary_folder.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "results/result_files.hpp"
#include "results/result_json.hpp"
#include "sample_result.hpp"

namespace hello::stats {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

Result full_result() {
  Result result = sample_result();
  result.config["header"] = std::vector<std::string>{"A: b", "C: \"}"};
  result.config["duration"] = 3.0;
  result.config["http2"] = true;
  result.complete = false;
  result.open_loop = true;
  result.warmup_seconds = 1.25;
  result.shard = {1, 4, 0.002};
  result.requests = {3000, 2, 3, 4, 5};
  result.errors["stream_reset_cancel"] = {2, 0.5, "a", "b", "log in", "http://localhost:1/login"};
  result.internal_error = "out of memory";
  result.close_races = 6;
  result.uploads_cut_short = 7;
  result.outage_seconds = 0.5;
  result.failing_seconds = 0.75;
  result.failed_latency.record(1s, 2);
  result.first_byte.record(3ms);
  result.connection_time = {1, 2, 3, 4};
  result.generator_paused = 0.25;
  result.search = {{100, 99.5, 1234567ns, true, "passed"}, {200, 0, std::nullopt, false, "failed"}};
  result.service_time.record(1ms);
  result.send_delay.record(2ms);
  result.connections = {9,        2,         1,    8, 3, 4, 5, 6, result.latency, result.send_delay,
                        "HTTP/2", "TLSv1.3", "AES"};
  result.steps.push_back(
      {"log in", {1, 2, 3, 4, 5}, result.latency, result.failed_latency, result.first_byte, true});
  result.server = {1.5, 77};
  result.findings = {{"late_start", "late"}, {"after_failed", "broken", Finding::Effect::kFails}};
  result.figures = {{.name = "wait", .label = "Wait", .times = result.latency, .cut_off = result.send_delay},
                    {.name = "orders", .label = "Orders", .kind = Figure::Kind::kCount, .count = 7}};
  result.rounds = {5, 3, 2, 1};
  result.outages = {{{1, 1.5}}};
  result.failing = {{{1, 1.75}}};
  result.link = {1'000'000, 0.98, 0.1};
  result.study = {{{"encoding", "xml"}}, 2, "link"};
  return result;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(Result, DerivesRates) {
  Result result;
  EXPECT_FALSE(result.request_rate() || result.error_rate() || result.mbps(1));
  result.seconds = 19.88;
  result.requests = {6, 1, 1, 2};
  EXPECT_NEAR(*result.mbps(10'000 * 2000), 8.05, 0.005);
  EXPECT_EQ(result.error_rate(), 0.4);
}

TEST(Result, AddsIntervalsByPhaseAndStartAndKeepsTheEarliestFailure) {
  Result total = sample_result({1, 2});
  Result part = sample_result({10, 20, 30}, 20ms);
  part.intervals.push_back({.start = 2, .phase = Interval::Phase::kDrain, .valid = 7});
  part.intervals.push_back({.start = -0.5, .phase = Interval::Phase::kWarmup, .valid = 5});
  total.errors["status"] = {1, 2.0, "200", "later"};
  part.errors["status"] = {2, 1.0, "200", "earlier"};
  part.connections.protocol = "HTTP/2";
  add_counts(total, part);
  std::vector<std::uint64_t> counts;
  std::ranges::transform(total.intervals, std::back_inserter(counts), &Interval::valid);
  EXPECT_THAT(counts, testing::ElementsAre(5, 11, 22, 30, 7));
  EXPECT_EQ(total.intervals[1].latency.unpack().count(), 11);
  EXPECT_EQ(total.errors["status"].count, 3);
  EXPECT_EQ(total.errors["status"].got, "earlier");
  EXPECT_EQ(total.connections.protocol, "HTTP/1.1, HTTP/2");
}

TEST(Result, KeepsStepsOfTheSameNameApart) {
  Result part;
  part.steps = {{"get", {.valid = 1}}, {"get", {.valid = 5}}};
  Result total;
  add_counts(total, part);
  add_counts(total, part);
  ASSERT_EQ(total.steps.size(), 2);
  EXPECT_EQ(total.steps[1].requests.valid, 10);
}

TEST(ResultJson, ComesBackTheSame) {
  for (const Result& result : {Result(), full_result()}) {
    const std::string line = to_json(result);
    EXPECT_EQ(line.find('\n'), std::string::npos);
    EXPECT_EQ(to_json(from_json(line)), line);
    EXPECT_EQ(from_json(line).config, result.config);
  }
}

TEST(ResultJson, HoldsSlowFailuresOutagesAndTheSearch) {
  const std::string line = to_json(full_result());
  EXPECT_THAT(line, testing::ContainsRegex(R"("all_latency_ms":[^}]*"p95":[^}]*"max":1000.0)"));
  for (const char* member :
       {R"("first_byte_ms":{"min":3.0,)", R"("outage_seconds":0.5,"failing_seconds":0.75)", R"("resent":5)",
        R"("step":"log in","url":"http://localhost:1/login")", R"("close_races":6,"uploads_cut_short":7)",
        R"("connection_seconds":{"in_request":1.0,"opening":2.0,"thinking":3.0,"idle":4.0})",
        R"("paused":0.25)", R"("in_every_round":true)", R"("p99_ms":1.234567)",
        R"("internal_error":"out of memory")"}) {
    EXPECT_THAT(line, HasSubstr(member));
  }
}

TEST(Result, AddsEveryCountButNotSharesOfTheWindow) {
  Result total = full_result();
  add_counts(total, full_result());
  EXPECT_EQ(total.requests.resent, 10);
  EXPECT_EQ(total.close_races, 12);
  EXPECT_EQ(total.uploads_cut_short, 14);
  EXPECT_EQ(total.connection_time->total(), 20);
  EXPECT_EQ(total.failed_latency.count(), 4);
  EXPECT_EQ(total.first_byte.count(), 2);
  EXPECT_EQ(total.steps[0].failed_latency.count(), 4);
  EXPECT_EQ(total.steps[0].first_byte.count(), 2);
  EXPECT_EQ(total.failing_seconds, 0.75);
}

TEST(ResultJson, HasNullForNoDataAndListsTheUsualCauses) {
  EXPECT_THAT(to_json(Result()),
              testing::AllOf(HasSubstr(R"("request_rate":null)"), HasSubstr(R"("p9999":null)"),
                             HasSubstr(R"("errors":{"body_mismatch":0,"status":0,)")));
}

TEST(ResultJson, NamesWhatIsWrong) {
  const std::string good = to_json(full_result());
  const std::pair<std::string, const char*> cases[] = {
      {"", "holds no result"},
      {"{}", R"("format" is missing)"},
      {good.substr(0, 500), "cut off"},
      {"log\n" + good.substr(0, 500) + "\n" + good, "line 2: the result is cut off"},
      {replaced(good, "\"format\":1", "\"format\":2"), "format 2"},
      {replaced(good, "\"seconds\":3.0", "\"seconds\":-3"), "/seconds: must be a number from 0"},
      {replaced(good, "\"seconds\":3.0", "\"seconds\":1e999"), "not valid JSON"},
      {replaced(good, "\"valid\":3000", "\"valid\":\"x\""), "/requests/valid: must be a whole number"},
      {replaced(good, "\"valid\":3000", "\"valid\":1"), "/requests/started: is not"},
      {replaced(good, "\"rank\":1", "\"rank\":4"), "/shard/rank:"},
      {replaced(good, "HISTF", "XISTF"), "/0/histogram: is damaged"},

      {replaced(good, "\"log in\"", std::string(100'000, '[')), "deeper than the limit"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { find_results(each.first); }, ThrowsMessage<UsageError>(HasSubstr(each.second)));
  }
}

TEST(ResultJson, IsFoundAmongOtherLines) {
  const std::string line = to_json(full_result());
  const std::string pretty = replaced(replaced(line, "{", "{\n  "), ",", ",\n  ");
  EXPECT_EQ(find_results("starting {\n[pod/a] " + line + "\n{\"format\":1,\"level\":\"info\"}\nsay \"{\n" +
                         line + line + "\n" + pretty + "\nPASSED\n")
                .size(),
            4);
}

TEST(ResultJson, IsReadFromALongFileHoweverItWasSaved) {
  const TemporaryFolder folder;
  const std::string line = to_json(full_result());
  std::string text;
  std::size_t count = 0;
  for (; text.size() < 5 * kMiB / 2; count += 2)
    text +=
        "log {" + std::string(40'000, '.') + "\r\n" + line + "\r\n" + replaced(line, "{", "{\r\n  ") + "\r\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : text) utf16 += {c, '\0'};
  for (const std::string& saved : {text, "\xef\xbb\xbf" + text, utf16}) {
    write_file(folder / "a", saved);
    EXPECT_EQ(read_results(folder / "a").size(), count);
  }
  // One result that is longer than a piece of the file.
  write_file(folder / "a",
             text + replaced(line, "{", "{" + std::string(3 * kMiB, ' ')) + "\n" + line.substr(0, 500));
  EXPECT_THAT([&] { read_results(folder / "a"); },
              ThrowsMessage<UsageError>(
                  HasSubstr("a: line " + std::to_string(2 * count + 2) + ": the result is cut off")));
}

TEST(Result, RunsThatFollowEachOtherAddTheirFailingTimes) {
  Result total = sample_scenario({"list", "pay"});
  total.steps[1].failing_seconds = 0.25;
  const Result later = total;
  append_run(total, later);
  append_run(total, later);
  EXPECT_EQ(total.seconds, 3 * later.seconds);
  EXPECT_EQ(total.steps[0].failing_seconds, later.steps[0].failing_seconds);
  EXPECT_EQ(total.steps[1].failing_seconds, 0.75);
}

}  // namespace
}  // namespace hello::stats
