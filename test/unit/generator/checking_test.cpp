#include <gmock/gmock.h>

#include <set>

#include "base/errors.hpp"
#include "cli/secrets.hpp"
#include "engine/server_meter.hpp"
#include "workloads/common/payload.hpp"
#include "workloads/http/response_check.hpp"

namespace hello::load {
namespace {

/// The verdict, after checking that no size of piece changes it.
std::string verdict(const Expectation& expectation, std::string_view body) {
  ResponseCheck check;
  std::set<std::string_view> verdicts;
  for (std::size_t step = 1; step <= body.size() + 1; ++step) {
    check.begin(expectation);
    check.on_status(200);
    check.on_field("content-type", "Text/Plain; charset=utf-8");
    for (std::size_t at = 0; at < body.size(); at += step) check.on_body(body.substr(at, step));
    verdicts.insert(check.verdict());
  }
  return verdicts.size() == 1 ? std::string(*verdicts.begin()) : "depends on the pieces";
}

TEST(ResponseCheck, AnExactBody) {
  const Expectation expectation{.body = http::Body::repeating("abc", 0, 8).ending_in("!")};
  EXPECT_EQ(verdict(expectation, "abcabca!"), "");
  for (const char* wrong : {"", "abcabca", "abcabca!!", "abcabcab", "Abcabca!"})
    EXPECT_EQ(verdict(expectation, wrong), "body_mismatch") << wrong;
}

TEST(ResponseCheck, TextAnywhereInTheBody) {
  EXPECT_EQ(verdict({.body_contains = {"needle"}}, "hay neeneedle hay"), "");
  EXPECT_EQ(verdict({.body_contains = {"needle"}}, "nee hay dle needl"), "body_mismatch");
  EXPECT_EQ(verdict({.body_contains = {"x"}}, "aaax"), "");
}

TEST(ResponseCheck, EveryTextMustBeThere) {
  const Expectation both{.body_contains = {"a long needle", "pin"}};
  EXPECT_EQ(verdict(both, "a pin and a long needle"), "");
  EXPECT_EQ(verdict(both, "a long needle"), "body_mismatch");
  EXPECT_EQ(verdict(both, "a pin and a long needl"), "body_mismatch");
}

TEST(ResponseCheck, StatusesAndHeaders) {
  EXPECT_EQ(verdict({.statuses = StatusSet("404, 3XX")}, ""), "status");
  EXPECT_EQ(verdict({.headers = {{"Content-Type", "text/plain"}}}, ""), "");
  EXPECT_EQ(verdict({.headers = {{"Content-Type", "text/html"}}}, ""), "header_mismatch");
  for (const char* bad : {"", "20", "600", "xxx", "200-204"}) EXPECT_THROW(StatusSet{bad}, UsageError) << bad;
}

TEST(ResponseCheck, SaysWhereTheBodiesPart) {
  const Expectation expectation{.body = http::Body("good morning")};
  ResponseCheck check;
  check.begin(expectation);
  check.on_status(200);
  check.on_body("good night");
  EXPECT_EQ(check.explain().expected, "12 B, from byte 5 'morning'");
  EXPECT_EQ(check.explain().got, "10 B, from byte 5 'night'");
}

TEST(Payloads, DifferBetweenRequestsAndRuns) {
  for (const std::uint64_t size : {8, 16, 2000}) {
    std::set<std::string> bodies;
    for (int run = 0; run < 2; ++run) {
      const Payloads payloads(size, 1);
      Payloads::Stamp stamp;
      for (std::uint64_t number = 0; number < 10'000; ++number)
        bodies.insert(payloads.all_different(number, stamp).excerpt(0, size));
    }
    EXPECT_EQ(bodies.size(), 20'000U);
  }
}

TEST(Redaction, StrikesOutEvenAPart) {
  std::string text = "bad key abc, token 0123456";
  strike_out(text, {"abc", "0123456789", "k"});
  EXPECT_EQ(text, "bad key ***, token ***");
}

TEST(ServerMeter, ReadsAPrometheusPage) {
  const auto usage = parse_process_metrics(
      "# TYPE process_cpu_seconds_total counter\r\nprocess_cpu_seconds_total{a=\"} 9\"} 1.5 1700000\r\n"
      "process_cpu_seconds_total{a=\"2\"} 1\nprocess_resident_memory_bytes "
      "1.2e+06\nprocess_resident_memory_bytes_max 5\n");
  ASSERT_TRUE(usage);
  EXPECT_EQ(usage->cpu_seconds, 2.5);
  EXPECT_EQ(usage->resident_bytes, 1'200'000U);
  EXPECT_FALSE(parse_process_metrics("<html>"));
}

}  // namespace
}  // namespace hello::load
