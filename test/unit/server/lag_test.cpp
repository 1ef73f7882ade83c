#include "server/lag.hpp"

#include <gtest/gtest.h>

namespace hello::server {
namespace {

using namespace std::chrono_literals;

TEST(Lag, EveryDistributionHasTheMeanAndItsOwnSpread) {
  for (const auto& [name, deviation] :
       {std::pair{"fixed", 0.0}, {"Uniform", 50 / std::sqrt(3)}, {"exponential", 50.0}}) {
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

}  // namespace
}  // namespace hello::server
