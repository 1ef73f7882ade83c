// Runs drawn at random. HELLO_SEEDS=FIRST-LAST chooses other seeds, and HELLO_SEEDS=N a single one.

#include <gtest/gtest.h>

#include "checks.hpp"

namespace hello::simulation {
namespace {

constexpr std::uint64_t kParts = 4;

std::pair<std::uint64_t, std::uint64_t> chosen_seeds() {
  const char* chosen = std::getenv("HELLO_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  const std::string text = chosen != nullptr ? chosen : "1-2000";
  return {std::stoull(text), std::stoull(text.substr(text.find('-') + 1))};
}

void check_seed(std::uint64_t seed) {
  const Scenario scenario = draw_scenario(seed);
  std::string findings;
  try {
    findings = check(simulate(scenario));
  } catch (const std::exception& error) {
    findings = error.what();
  }
  if (!findings.empty())
    ADD_FAILURE() << "HELLO_SEEDS=" << seed << "\n" << describe(scenario) << "\n" << findings;
}

TEST(RareSeeds, ThatOnceFoundAFaultStayTrue) {
  for (const std::uint64_t seed : {6574, 11169, 30103, 44748, 54398, 59650, 83286}) check_seed(seed);
}

class Seeds : public testing::TestWithParam<std::uint64_t> {};

TEST_P(Seeds, EveryFigureIsTrue) {
  const auto [first, last] = chosen_seeds();
  ASSERT_LE(first, last);
  for (std::uint64_t seed = first + GetParam(); seed <= last; seed += kParts) check_seed(seed);
}

INSTANTIATE_TEST_SUITE_P(Drawn, Seeds, testing::Range<std::uint64_t>(0, kParts));

}  // namespace
}  // namespace hello::simulation
