#include "live/view.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "live/metrics_server.hpp"

namespace hello::live {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string kHostile = "\x1b[2J\r\n\"a\\b\xc2\x9b\xff";

Snapshot busy_run(std::size_t steps = 3) {
  Snapshot snapshot{{.url = "http://shop/", .workload = "shop.json"}};
  stats::Progress& progress = snapshot.progress;
  progress.phase = "measuring";
  progress.seconds = 3.2;
  progress.planned_seconds = 10;
  progress.fraction_done = 0.32;
  progress.window_has_begun = true;
  progress.requests = {.valid = 1500, .failed = 500};
  progress.users = 20;
  progress.history = {{{1000, {}, 1ms, 8ms}}, {{0}, 500}, {{500, {}, 2ms, 4ms}}};
  progress.overall = {500, {}, 1500us, 7ms};
  progress.last_ten_seconds = {450, {}, 1400us, 6ms};
  progress.latest_failure = {{}, "status", "step 1", "http://shop/1", "status 200", "status 503"};
  for (std::size_t i = 0; i < steps; ++i)
    progress.steps.push_back({fmt::format("step {}", i), {.valid = 500}, {{}, 1ms, 2ms}});
  return snapshot;
}

std::string text_of(const Snapshot& snapshot, const Screen& screen) {
  return fmt::format("{}", fmt::join(view_rows(snapshot, screen), "|"));
}

TEST(View, ShowsEachSecondAsABar) {
  const auto rows = view_rows(busy_run(), {.columns = 52, .rows = 14, .has_unicode = true});
  EXPECT_THAT(rows, ElementsAre("http://shop/  shop.json",                               //
                                "measuring 3 s of 10 s     ██████░░░░░░░░░░░░░░░  32%",  //
                                "Requests  1,500 valid, 500 failed (25%)",               //
                                "Users     20 on 0 connections",                         //
                                "Rate now       500/s ▅▅                  ┤ 1,200/s",    //
                                "  overall      500/s ██  ▇▇              │",            //
                                "p50 now      2.00 ms     ▅▅              ┤ 2.50 ms",    //
                                "  overall    1.50 ms ▆▆  ██              │",            //
                                "p99 now      4.00 ms ▅▅                  ┤ 10.0 ms",    //
                                "  overall    7.00 ms ██  ▆▆              │",            //
                                "            failures ──xx────────────────┘ 10 s",       //
                                "Failure   status in step 1, just now: http://shop/1",   //
                                " expected status 200",                                  //
                                " got      status 503"));
}

TEST(View, FitsEveryScreen) {
  Snapshot huge = busy_run(30);
  huge.subject.url = huge.progress.latest_failure->got = huge.progress.steps[0].name = std::string(500, 'x');
  huge.progress.requests = {UINT64_MAX / 4, UINT64_MAX / 4, 1, 1};
  huge.progress.history.resize(400, {{2e7, {}, 1000s, 9999s}});
  huge.progress.seconds = 3e7;
  for (const Snapshot& snapshot : {Snapshot(), busy_run(), huge}) {
    for (const std::size_t columns : {0, 1, 20, 49, 50, 63, 64, 79, 399}) {
      for (const std::size_t rows : {1, 10, 11, 12, 13, 14, 15, 16, 22, 60}) {
        const auto view = view_rows(snapshot, {columns, rows});
        EXPECT_LE(view.size(), rows) << columns << " by " << rows;
        for (const std::string& row : view) EXPECT_LE(row.size(), columns) << row;
      }
    }
  }
}

TEST(View, ShowsTheFailingAndTheSlowestOfTooManySteps) {
  Snapshot snapshot = busy_run(30);
  snapshot.progress.steps[28].requests.failed = 1;
  snapshot.progress.steps[19].latency.p99 = 1s;
  EXPECT_THAT(text_of(snapshot, {79, 17}),
              ContainsRegex(R"(Worst 2 steps[^|]*\|step 19[^|]*\|step 28[^|]*\|Fail)"));
}

TEST(View, ChartsTheMessagesOfStreamsThatNeverEnd) {
  Snapshot snapshot;
  snapshot.progress.window_has_begun = true;
  snapshot.progress.counts = {{.name = "messages", .label = "Messages", .is_by_second = true, .count = 40}};
  snapshot.progress.history = {{{0, {{"messages", 40}}}}};
  snapshot.progress.times = {{"gap", "Gap", {{}, 25ms, 30ms}}};
  const auto rows = view_rows(snapshot, {79, 22});
  EXPECT_THAT(rows, Contains(ContainsRegex("^Messages +40.0/s")));
  EXPECT_THAT(rows, Contains(ContainsRegex("^Gap +25.0 ms +30.0 ms$")));
  EXPECT_THAT(rows, Not(Contains(HasSubstr("p50 now"))));
  EXPECT_THAT(rows, Contains(HasSubstr("; 40 messages")));
  snapshot.progress.window_has_begun = false;
  EXPECT_THAT(view_rows(snapshot, {79, 22}), Contains("Requests  0 valid, 0 failed"));
}

TEST(View, HasColourOnlyIfAskedTo) {
  EXPECT_THAT(text_of(busy_run(), {.has_colour = true}), HasSubstr("\x1b[31m500 failed"));
  EXPECT_THAT(text_of(busy_run(), {}), Not(HasSubstr("\x1b")));
}

TEST(Line, CountsColumnsAndNotBytes) {
  EXPECT_EQ(Line("日本語のページ").render({.columns = 9, .has_unicode = true}), "日本語...");
  EXPECT_EQ(Line("e\u0301日").fit(4).add("|").render({.has_unicode = true}), "e\u0301日 |");
  EXPECT_EQ(Line("é日|").render({}),
            "??"
            "?|");
}

TEST(APeersText, StaysTextInTheViewTheLogAndTheMetrics) {
  Snapshot snapshot = busy_run();
  snapshot.subject = {kHostile, kHostile};
  snapshot.progress.latest_failure = {{}, kHostile, kHostile, kHostile, kHostile, kHostile};
  snapshot.progress.steps[0].name = snapshot.progress.steps[1].name = kHostile;
  for (const std::string& text : {text_of(snapshot, {399, 60, false, true}), log_line(snapshot)}) {
    EXPECT_THAT(text, HasSubstr(R"(\x1b[2J\r\n"a\b\xc2\x9b\xff)"));
    EXPECT_EQ(text.find_first_of("\x1b\r\n\x9b\xff"), std::string::npos) << text;
  }
  const std::string escaped = R"(\\x1b[2J\\r\\n\"a\\b\\xc2\\x9b\\xff)";
  EXPECT_THAT(metrics_text({std::make_shared<live::Snapshot>(snapshot)}),
              HasSubstr("{step=\"" + escaped + "\",outcome=\"valid\"} 500\n"));
  EXPECT_THAT(metrics_text({std::make_shared<live::Snapshot>(snapshot)}),
              HasSubstr("{step=\"" + escaped + " (2)\",outcome=\"valid\"} 500\n"));
}

TEST(LogLine, HasTotalsAndTheLastTenSeconds) {
  Snapshot snapshot = busy_run();
  snapshot.subject.shard = {1, 4};
  const std::string figures =
      "shard 1/4, measuring 3 s of 10 s (32%): 1,500 valid, 500 failed (25%), 450/s, p50 1.40 ms, "
      "p99 6.00 ms, 20 users";
  EXPECT_EQ(log_line(snapshot), figures + "; latest failure: status in step 1, got status 503");
  snapshot.progress.time += 11s;
  EXPECT_EQ(log_line(snapshot), figures);
}

TEST(Metrics, CountersNeverFall) {
  Snapshot snapshot = busy_run();
  snapshot.subject.search_run = 3;
  EXPECT_THAT(metrics_text({std::make_shared<live::Snapshot>(snapshot)}),
              HasSubstr("performance_requests_total{search_run=\"3\",outcome=\"valid\"} 1500\n"));
  snapshot.progress.window_has_begun = false;
  EXPECT_THAT(metrics_text({std::make_shared<live::Snapshot>(snapshot)}),
              HasSubstr("performance_requests_total{search_run=\"3\",outcome=\"valid\"} 0\n"));
}

TEST(Metrics, BucketsHoldAllThatIsNoSlower) {
  stats::Histogram latency;
  for (const Duration sample : {1000us, 1002us, 70'000'000us}) latency.record(sample);
  Snapshot snapshot;
  snapshot.progress.latency = stats::PackedHistogram(latency);
  for (const char* sample : {R"(bucket{le="0.0005"} 0)", R"(bucket{le="0.001"} 1)", R"(bucket{le="60"} 2)",
                             R"(bucket{le="+Inf"} 3)", "sum 70.002002", "count 3"})
    EXPECT_THAT(metrics_text({std::make_shared<live::Snapshot>(snapshot)}),
                HasSubstr(fmt::format("\nperformance_latency_seconds_{}\n", sample)));
}

}  // namespace
}  // namespace hello::live
