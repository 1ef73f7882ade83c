#include "server/lag.hpp"

#include <gtest/gtest.h>

#include "base/errors.hpp"

namespace hello::server {
namespace {

using namespace std::chrono_literals;

TEST(Lag, EveryDistributionHasTheMeanAndItsOwnSpread) {
  for (const auto& [name, deviation] : {std::pair{"fixed", 0.0},
                                        {"Uniform", 50 / std::sqrt(3)},
                                        {"exponential", 50.0},
                                        {"lognormal:0.5", 50 * std::sqrt(std::exp(0.25) - 1)}}) {
    const Lag lag{50ms, parse_lag_distribution(name)};
    Random random(1);
    constexpr int kDraws = 100'000;
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < kDraws; ++i) {
      const double milliseconds = to_seconds(lag.draw(random)) * 1e3;
      sum += milliseconds;
      squares += std::pow(milliseconds - 50, 2);
    }
    EXPECT_NEAR(sum / kDraws, 50, 0.5) << name;
    EXPECT_NEAR(std::sqrt(squares / kDraws), deviation, 1) << name;
  }
}

TEST(Lag, LognormalHasItsMedianAndALimit) {
  Random random(1);
  int below_median = 0;
  int below_one_sigma = 0;
  for (int i = 0; i < 10'000; ++i) {
    const Duration lag = draw_lognormal(80ms, 0.4, random);
    below_median += lag < 80ms ? 1 : 0;
    below_one_sigma += to_seconds(lag) < 0.08 * std::exp(0.4) ? 1 : 0;
    ASSERT_LE(draw_lognormal(1s, 1000, random), Lag::kLongest);
  }
  EXPECT_NEAR(below_median, 5000, 150);
  EXPECT_NEAR(below_one_sigma, 8413, 150);
}

TEST(Lag, RefusesABadDistribution) {
  for (const char* text : {"normal", "uniform:2", "lognormal:", "lognormal:-1", "lognormal:4", "lognormal:x"})
    EXPECT_THROW(parse_lag_distribution(text), UsageError) << text;
  EXPECT_EQ(format_lag_distribution(parse_lag_distribution("lognormal")), "lognormal:1");
}

}  // namespace
}  // namespace hello::server
