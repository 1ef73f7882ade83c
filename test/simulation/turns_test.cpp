// The live comparison against two modelled servers, on a machine whose speed changes at random.

#include "generator/turns.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numbers>

#include "../unit/simulated_server.hpp"
#include "engine/runner.hpp"
#include "generator/plan.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;
using Outcome = stats::Comparison::Outcome;

double drawn_factor(Random& random, double spread) {
  return std::exp(spread * std::sqrt(2 * random.exponential()) *
                  std::cos(2 * std::numbers::pi * random.fraction()));
}

/// Neighbours come and go, and slow whatever runs meanwhile by up to a half.
class Machine {
 public:
  explicit Machine(std::uint64_t seed) : random_(seed, 1) {}

  double slowness_at(TimePoint now) {
    for (; changes_at_ <= now; changes_at_ = now + from_seconds(0.5 * random_.exponential()))
      slowness_ = 1 + random_.fraction() / 2;
    return slowness_;
  }

 private:
  Random random_;
  TimePoint changes_at_;
  double slowness_ = 1;
};

/// By what factor the new server takes longer for a request of a step.
using Slowdown = std::function<double(Random& random, std::size_t step)>;

/// Conducts two closed loops of one connection each with no engine, so that a thousand comparisons take
/// seconds. A request takes 5 ms, and one in five is of the second step.
class ModelConductor final : public Conductor {
 public:
  ModelConductor(std::uint64_t seed, Slowdown slowdown)
      : random_(seed, 2), machine_(seed), slowdown_(std::move(slowdown)) {
    for (double& luck : luck_) luck = drawn_factor(random_, 0.005);
  }

  TimePoint now() const override { return now_; }
  bool wait_until(TimePoint time) override {
    const TimePoint start = now_;
    for (const std::size_t side : {0, 1}) {
      TimePoint at = start;
      while (is_sending_[side] && at < time) at += answer(side, at);
      now_ = std::max(now_, at);
    }
    return true;
  }
  bool hold(Groups groups, TimePoint /*deadline*/) override {
    std::fill_n(is_sending_.begin() + static_cast<std::ptrdiff_t>(groups.first), groups.count, false);
    return true;
  }
  void release(Groups groups) override { is_sending_[groups.first] = true; }
  std::vector<stats::Result> take_samples(Groups groups) override {
    return {std::exchange(samples_[groups.first], {})};
  }

 private:
  Duration answer(std::size_t side, TimePoint at) {
    const std::size_t step = random_.below(5) == 0 ? 1 : 0;
    const Duration time = from_seconds(0.005 * machine_.slowness_at(at) * drawn_factor(random_, 0.1) *
                                       luck_[side] * (side == 1 ? slowdown_(random_, step) : 1));
    stats::Result& sample = samples_[side];
    if (sample.steps.empty()) sample.steps = {{"list"}, {"pay"}};
    sample.latency.record(time);
    sample.steps[step].latency.record(time);
    ++sample.steps[step].requests.valid;
    sample.traffic.valid_responses = ++sample.requests.valid;
    sample.seconds += to_seconds(time);
    return time;
  }

  Random random_;
  Machine machine_;
  Slowdown slowdown_;
  TimePoint now_;
  std::array<double, 2> luck_{};
  std::array<bool, 2> is_sending_{true, true};
  std::array<stats::Result, 2> samples_;
};

stats::Comparison compare_models(std::uint64_t seed, const Slowdown& slowdown, std::string_view limits,
                                 Duration longest = 60s) {
  ModelConductor conductor(seed, slowdown);
  Turns turns({.limits = stats::RegressionLimits(limits), .longest = longest, .seed = seed}, conductor.now());
  turns.conduct(conductor);
  stats::Comparison comparison = turns.comparison();
  comparison.conclude(turns.advice());
  return comparison;
}

const stats::Change& change_in(const stats::Comparison& comparison, std::string_view name) {
  const std::vector<stats::Change>& changes = comparison.sections.front().changes;
  return changes.at(static_cast<std::size_t>(
      std::ranges::find_if(changes, [&](const stats::Change& each) { return each.figure.name() == name; }) -
      changes.begin()));
}

/// Each of its instances takes a quarter of the 1,000 seeds.
class TurnsCoverage : public testing::TestWithParam<std::uint64_t> {};
INSTANTIATE_TEST_SUITE_P(, TurnsCoverage, testing::Range<std::uint64_t>(0, 1000, 250));

TEST_P(TurnsCoverage, AnIntervalHoldsTheTruthWhereverItStops) {
  std::map<std::string, int> misses;
  int wrong_verdicts = 0;
  for (std::uint64_t seed = GetParam(); seed < GetParam() + 250; ++seed) {
    const double truth = 1 + 0.12 * static_cast<double>(seed % 10) / 9;
    const stats::Comparison comparison =
        compare_models(seed, [&](Random&, std::size_t) { return truth; }, "5%", 16s);
    for (const char* name : {"request_rate", "mean", "p50"}) {
      const stats::Change& change = change_in(comparison, name);
      const double true_change = (change.figure.metric.higher_is_better ? 1 / truth : truth) - 1;
      misses[name] += true_change < change.low || true_change > change.high ? 1 : 0;
    }
    wrong_verdicts += comparison.outcome == (truth > 1.05 ? Outcome::kPassed : Outcome::kFailed) ? 1 : 0;
  }
  for (const auto& [name, count] : misses) {
    fmt::print("{}: {} of 250 missed\n", name, count);
    EXPECT_LE(count, 12) << name;
  }
  EXPECT_LE(wrong_verdicts, 2);
}

std::map<Outcome, int> outcomes_of(const Slowdown& slowdown, std::string_view limits) {
  std::map<Outcome, int> outcomes;
  for (std::uint64_t seed = 0; seed < 20; ++seed) ++outcomes[*compare_models(seed, slowdown, limits).outcome];
  return outcomes;
}

TEST(Turns, PassesNoChangeAndFailsATenthMore) {
  EXPECT_EQ(outcomes_of([](Random&, std::size_t) { return 1.0; }, "5%")[Outcome::kPassed], 20);
  EXPECT_EQ(outcomes_of([](Random&, std::size_t) { return 1.1; }, "5%")[Outcome::kFailed], 20);
}

TEST(Turns, FindsARegressionInTheTailAlone) {
  auto outcomes =
      outcomes_of([](Random& random, std::size_t) { return random.below(50) == 0 ? 2.5 : 1; }, "5%,p99:20%");
  EXPECT_EQ(outcomes[Outcome::kPassed], 0);
  EXPECT_GE(outcomes[Outcome::kFailed], 16) << "a minute gives only a few blocks that have a p99";
}

TEST(Turns, FindsARegressionInOneStep) {
  EXPECT_EQ(outcomes_of([](Random&, std::size_t step) { return step == 1 ? 1.15 : 1; },
                        "5%,pay:p50:5%")[Outcome::kFailed],
            20);
  EXPECT_EQ(
      outcomes_of([](Random&, std::size_t step) { return step == 1 ? 1.8 : 1; }, "25%")[Outcome::kFailed],
      20);
}

TEST(Turns, RareStallsDoNotPassThoughMostTurnsHaveNone) {
  EXPECT_EQ(outcomes_of([](Random& random, std::size_t) { return random.below(100) == 0 ? 25 : 1; },
                        "5%")[Outcome::kPassed],
            0);
}

TEST(Turns, TheEngineNeverLoadsBothServersAtOnceAndKeepsEachSchedule) {
  for (const char* pace : {"--seed=1", "--rate=400"}) {
    net::Simulation simulation;
    const auto loop = simulation.make_loop();
    std::array<TimePoint, 2> busy_until{};
    int overlaps = 0;
    const TimePoint began = loop->now();
    const SimulatedServer server(simulation, [&](http::Exchange& exchange) {
      const std::size_t side = exchange.request().path == "/new" ? 1 : 0;
      exchange.response().delay = side == 1 ? 11ms : 10ms;
      if (loop->now() - began > 1100ms && loop->now() < busy_until[1 - side]) ++overlaps;
      busy_until[side] = loop->now() + exchange.response().delay;
      exchange.respond();
    });
    const auto plan_for = [&](const std::string& path) {
      return make_plan(CommandLine(run_spec(), {pace, "-c8", "http://127.0.0.1" + path}));
    };
    const Plan plans[] = {plan_for("/old"), plan_for("/new")};
    const http::Target target = SimulatedServer::target();
    const Group groups[] = {{plans[0].load, target, *plans[0].workload},
                            {plans[1].load, target, *plans[1].workload}};
    Turns turns({.limits = stats::RegressionLimits("15%")}, began);
    run_in({.loop = *loop,
            .make_loop = [&] { return simulation.make_loop(); },
            .conduct = [&](Conductor& conductor) { turns.conduct(conductor); }},
           {.threads = 2, .duration = 60s}, groups);
    stats::Comparison comparison = turns.comparison();
    comparison.conclude("");
    EXPECT_EQ(comparison.outcome, Outcome::kPassed) << comparison.summary.front();
    EXPECT_EQ(overlaps, 0);
    EXPECT_NEAR(*change_in(comparison, "mean").change, 0.1, 0.005);
    EXPECT_NEAR(*change_in(comparison, "mean").before, 10, 0.3) << "the time between turns is in no latency";
    EXPECT_NEAR(*change_in(comparison, "request_rate").before, plans[0].load.is_scheduled() ? 400 : 800, 25);
    EXPECT_GE(loop->now() - began, 10s);
    EXPECT_LT(loop->now() - began, 11s);
  }
}

}  // namespace
}  // namespace hello::load
