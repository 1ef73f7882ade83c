// Runs of plain requests, drawn at random.

#include "seeds.hpp"
#include "checks.hpp"

namespace hello::simulation {
namespace {

void check_seed(std::uint64_t seed) {
  const Scenario scenario = draw_scenario(seed);
  expect_no_findings(seed, scenario, [&] { return check(simulate(scenario)); });
}

TEST(RareSeeds, ThatOnceFoundAFaultStayTrue) {
  for (const std::uint64_t seed : {6574, 11169, 30103, 44748, 54398, 59650, 83286}) check_seed(seed);
}

class Seeds : public testing::TestWithParam<std::uint64_t> {};

TEST_P(Seeds, EveryFigureIsTrue) {
  for_chosen_seeds(GetParam(), check_seed);
}

INSTANTIATE_TEST_SUITE_P(Drawn, Seeds, testing::Range<std::uint64_t>(0, kSeedParts));

}  // namespace
}  // namespace hello::simulation
