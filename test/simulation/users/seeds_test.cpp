// Jobs drawn at random, with users, streams, sockets, groups and shards.

#include "../seeds.hpp"
#include "checks.hpp"

namespace hello::simulation::users {
namespace {

void check_seed(std::uint64_t seed) {
  const Job job = draw_job(seed);
  expect_no_findings(seed, job, [&] { return check(job); });
}

TEST(RareUserSeeds, ThatOnceFoundAFaultStayTrue) {
  for (const std::uint64_t seed : {233, 631, 677}) check_seed(seed);
}

class UserSeeds : public testing::TestWithParam<std::uint64_t> {};

TEST_P(UserSeeds, EveryFigureAndVerdictIsTrue) {
  for_chosen_seeds(GetParam(), check_seed);
}

INSTANTIATE_TEST_SUITE_P(Drawn, UserSeeds, testing::Range<std::uint64_t>(0, kSeedParts));

}  // namespace
}  // namespace hello::simulation::users
