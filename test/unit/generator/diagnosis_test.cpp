// Causes that are planted in a simulated server, and what a run keeps and says of them.

#include <gmock/gmock.h>

#include "../run_shape.hpp"
#include "../simulated_server.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "judge/verdict.hpp"
#include "judge/warnings.hpp"
#include "results/merge.hpp"
#include "results/result_json.hpp"
#include "workloads/http/request.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

/// Asks for /0 to /59 in turn. A tenth of them are the step `rare`.
class Catalogue final : public Workload {
 public:
  std::unique_ptr<User> make_user(UserPlace /*place*/) const override {
    return std::make_unique<Reader>(basis_);
  }
  std::vector<std::string> step_names() const override { return {"common", "rare"}; }

 private:
  struct Reader final : RequestUser<> {
    explicit Reader(const RequestBasis& basis) : RequestUser(basis), request(basis.request("GET")) {}
    PreparedRequest prepare(std::uint64_t number) override {
      request.target = "/" + std::to_string(number % 60);
      return {&request, &expectation, number % 10 == 0 ? 1U : 0U};
    }

    http::ClientRequest request;
    Expectation expectation;
  };

  RequestBasis basis_{.url = {.host = "shop"}};
};

class Planted : public testing::Test {
 protected:
  /// `lag` gets the number of the page that is asked for.
  void answer_after(const std::function<Duration(std::uint64_t page)>& lag) {
    server_.on_request = [lag](http::Exchange& exchange) {
      exchange.response().delay = lag(*to_unsigned(exchange.request().path.substr(1)));
      exchange.respond();
    };
  }
  /// One request at a time.
  void serve_each_in(Duration time) {
    answer_after([this, time, free_at = std::make_shared<TimePoint>()](std::uint64_t) {
      *free_at = std::max(*free_at, simulation_.now()) + time;
      return *free_at - simulation_.now();
    });
  }

  stats::Result run() {
    const auto loop = simulation_.make_loop();
    began_ = simulation_.now();
    return run_in({*loop, [this] { return simulation_.make_loop(); }}, shape_, target_, Catalogue());
  }

  /// As from a saved result.
  static std::vector<std::string> why(const stats::Result& result, std::string_view limits = "max<100ms") {
    const stats::Verdict verdict = judge(stats::from_json(to_json(result)), stats::parse_thresholds(limits));
    EXPECT_FALSE(verdict.passed);
    std::vector<std::string> sentences;
    std::ranges::transform(verdict.diagnoses, std::back_inserter(sentences), &stats::Finding::message);
    return sentences;
  }

  net::Simulation simulation_;
  SimulatedServer server_{simulation_, SimulatedServer::echo(5ms)};
  http::Target target_ = SimulatedServer::target();
  RunShape shape_{.connections = 40, .threads = 2, .duration = 10s, .rate = RateProfile::constant(200)};
  TimePoint began_;
};

TEST_F(Planted, OneSlowUrlAmongSixty) {
  answer_after([](std::uint64_t page) { return page == 17 ? 300ms : 5ms; });
  const stats::Result result = run();
  ASSERT_EQ(result.slowest.size(), 20);
  EXPECT_EQ(result.slowest.front().time(), result.latency.max());
  EXPECT_EQ(result.slowest.front().first_byte, 300100us);
  EXPECT_EQ(result.slowest.front().address, "127.0.0.1:80");
  EXPECT_EQ(result.steps[1].slowest.size(), 3);
  EXPECT_THAT(why(result), ElementsAre("20 of the 20 slowest requests went to http://shop/17."));
}

TEST_F(Planted, OneSlowStep) {
  answer_after([](std::uint64_t page) { return page % 10 == 0 ? 300ms : 5ms; });
  EXPECT_THAT(why(run()),
              ElementsAre(StartsWith("The step 'rare' has 10% of the requests, but 100% of those")));
}

TEST_F(Planted, AStepThatMeetsItsOwnLimitIsNotBlamed) {
  answer_after([](std::uint64_t page) { return page == 0 ? 300ms : 30ms; });
  EXPECT_THAT(why(run(), "common:p95<20ms,rare:p95<2s"), IsEmpty());
}

TEST_F(Planted, AQueueBehindOneSlowRequestIsNoStall) {
  shape_ = {.connections = 1, .duration = 4s, .rate = RateProfile::constant(12)};
  answer_after([](std::uint64_t page) { return page == 17 ? 900ms : 1ms; });
  EXPECT_THAT(why(run()), IsEmpty());
}

TEST_F(Planted, TimeoutsFromTheStartHaveNoOnset) {
  target_.settings.timeout = 2s;
  shape_.rate = RateProfile::constant(10);
  answer_after([](std::uint64_t) { return 3s; });
  EXPECT_THAT(why(run(), ""), IsEmpty());
}

TEST_F(Planted, OneSlowAddress) {
  SimulatedServer slow(simulation_, SimulatedServer::echo(300ms), {}, 81);
  target_.endpoints.push_back(net::resolve("127.0.0.1", 81).front());
  target_.rotation = {target_.endpoints, true, 0};
  EXPECT_THAT(why(run()), ElementsAre(HasSubstr("went to the address 127.0.0.1:81, which had 50% of the")));
}

TEST_F(Planted, AStallInAnOpenAndInAClosedLoop) {
  for (const bool is_open : {true, false}) {
    if (!is_open) shape_ = {.connections = 4, .duration = 10s};
    simulation_.at(simulation_.now() + 4100ms,
                   [this] { simulation_.freeze(server_.loop().events(), 800ms); });
    EXPECT_THAT(why(run()), ElementsAre(StartsWith("Everything stalled from 4.1 to 4.9 s")));
  }
}

TEST_F(Planted, SlowAccepts) {
  target_.settings.keep_alive = false;
  simulation_.listen(80, [this](const net::IncomingConnection& incoming) {
    simulation_.at(simulation_.now() + 150ms, [this, incoming] { server_.adopt(incoming); });
  });
  const stats::Result result = run();
  EXPECT_EQ(result.slowest.front().connect, 150100us);
  EXPECT_GT(result.latency.min(), 150ms) << "the first requests open their connections too";
  EXPECT_THAT(why(result), ElementsAre(HasSubstr("most of the time went into connecting")));
}

TEST_F(Planted, AQueueThatGrowsAtTheLimitOfACore) {
  serve_each_in(6ms);
  stats::Result result = run();
  EXPECT_THAT(why(result), ElementsAre(StartsWith("Latency grew steadily through the run")));
  for (const auto& [cores, is_limit] : {std::pair(0.99, true), {0.6, false}, {1.4, false}, {3.95, true}}) {
    for (stats::Interval& second : result.intervals) second.server_cores = cores;
    EXPECT_EQ(why(result).back().starts_with("The server used all of"), is_limit) << cores;
  }
}

TEST_F(Planted, ARampPastTheServersCapacity) {
  serve_each_in(5ms);
  shape_.rate = RateProfile(parse_stages("10s:400"));
  stats::Result result = run();
  result.config["stages"] = std::string("10s:400");
  EXPECT_EQ(result.intervals[2].asked, 100);
  EXPECT_THAT(why(result),
              ElementsAre(StartsWith("The rate followed the load up to 180 requests/s, at 5 s")));
}

TEST_F(Planted, ALoginThatExpires) {
  server_.on_request = [this](http::Exchange& exchange) {
    exchange.response().status = simulation_.now() > began_ + 3s ? 401 : 200;
    exchange.respond();
  };
  stats::Result result = run();
  stats::add_statistical_warnings(result);
  EXPECT_THAT(result.findings, IsEmpty()) << "no warm-up would settle this rate";
  EXPECT_THAT(why(result, ""),
              ElementsAre(StartsWith("From 3.0 s on, 100% of the requests failed with status 401")));
  EXPECT_EQ(result.errors.at("status").request->status, 401);
}

TEST_F(Planted, NothingButNoiseGetsNoDiagnosis) {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    // From a narrow spread to a tail that is a hundred times the median.
    const double wildness = 0.1 + 0.6 * random.fraction();
    answer_after(
        [&](std::uint64_t) { return from_seconds(0.02 * std::exp(wildness * random.exponential())); });
    shape_ = {.connections = 1 + random.below(12), .duration = 8s, .seed = seed};
    if (seed % 2 == 0) {
      shape_.connections = 60;
      shape_.rate = RateProfile::constant(10 + 100 * random.fraction());
      shape_.arrival = Arrival::kPoisson;
    }
    EXPECT_THAT(why(run(), seed % 3 == 0 ? "p50<10ms" : "max<25ms"), IsEmpty()) << seed;
  }
}

TEST_F(Planted, TheSlowestOfShardsAreThoseOfTheJob) {
  answer_after([](std::uint64_t page) { return static_cast<int>(page) * 1ms; });
  shape_.duration = 3s;
  stats::ShardMerger merger;
  for (const std::uint32_t rank : {0U, 1U}) {
    shape_.shard = {rank, 2};
    merger.add(stats::from_json(to_json(run())), "a shard");
  }
  const stats::Slowest slowest = merger.merged().slowest;
  ASSERT_EQ(slowest.size(), 20);
  EXPECT_EQ(slowest[9].url, "http://shop/59");
  EXPECT_EQ(slowest[10].url, "http://shop/58");
}

TEST_F(Planted, EachSecondKnowsItsUsers) {
  shape_ = {.connections = 40, .threads = 2, .duration = 4s, .residents = parse_stages("4s:40")};
  answer_after([](std::uint64_t) { return 100ms; });
  EXPECT_NEAR(run().intervals[2].user_seconds, 25.5, 0.01);
}

}  // namespace
}  // namespace hello::load
