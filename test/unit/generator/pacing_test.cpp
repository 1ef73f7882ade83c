#include <gmock/gmock.h>

#include <map>
#include <set>

#include "base/errors.hpp"
#include "engine/pace/request_numbers.hpp"
#include "engine/pace/schedule.hpp"
#include "generator/rate_search.hpp"

namespace hello::load {
namespace {

using testing::ElementsAre;

std::vector<double> times(Schedule schedule) {
  std::vector<double> all;
  for (; std::isfinite(schedule.next()); schedule.advance()) all.push_back(schedule.next());
  return all;
}

TEST(Schedule, UniformRequestsAreEvenlySpaced) {
  EXPECT_THAT(times({RateProfile::constant(4), Arrival::kUniform, 1, 3, {}}), ElementsAre(0, 0.25, 0.5));
}

TEST(Schedule, ArrivalsFollowTheStages) {
  const RateProfile profile(parse_stages("10s:1000, 30s:1000, 0s:0, 5s:0, 2s:100, 2s:0"));
  EXPECT_DOUBLE_EQ(profile.time_of(1250), 5);
  EXPECT_DOUBLE_EQ(profile.time_of(6000), 11);
  EXPECT_DOUBLE_EQ(profile.time_of(35'000), 45);
  EXPECT_DOUBLE_EQ(profile.time_of(35'175), 48);
  EXPECT_EQ(times({profile, Arrival::kUniform, 1, std::nullopt, {}}).size(), 35'200U);
  for (const char* bad : {"", "10s", "10s:0", "0s:5", "x:1", "1s:-1"})
    EXPECT_THROW(parse_stages(bad), UsageError) << bad;
}

TEST(Schedule, PoissonGapsAreExponential) {
  const auto due = times({RateProfile::constant(100), Arrival::kPoisson, 1, 100'000, {}});
  EXPECT_NEAR(due.back(), 1000, 10);
  int long_gaps = 0;
  for (std::size_t i = 1; i < due.size(); ++i) long_gaps += due[i] - due[i - 1] > 0.01 ? 1 : 0;
  EXPECT_NEAR(long_gaps, 100'000 / std::exp(1), 500);
}

TEST(Schedule, TheUnionOfAllShardsAndThreadsIsTheWhole) {
  for (const Arrival arrival : {Arrival::kUniform, Arrival::kPoisson}) {
    const RateProfile profile(parse_stages("2s:500,2s:100"));
    std::vector<double> parts;
    for (std::uint32_t rank = 0; rank < 3; ++rank) {
      for (std::uint32_t thread = 0; thread < 2; ++thread) {
        const Shard shard = Shard{rank, 3}.with_connections(10);
        const auto part = times({profile, arrival, 9, 1001, {shard, shard.share_of(10), {thread, 2}}});
        parts.insert(parts.end(), part.begin(), part.end());
      }
    }
    std::sort(parts.begin(), parts.end());
    EXPECT_EQ(parts.size(), 1001U);
    EXPECT_EQ(parts, times({profile, arrival, 9, 1001, {}}));
  }
}

TEST(Shard, TakesTheRequestsOfItsOwnConnections) {
  for (const std::uint64_t connections : {3, 4, 5, 6, 11}) {
    std::uint64_t taken = 0;
    for (std::uint32_t rank = 0; rank < 3; ++rank) {
      const Shard shard = Shard{rank, 3}.with_connections(connections);
      EXPECT_EQ(shard.share_before(100), taken);
      std::uint64_t index = 0;
      for (std::uint64_t request = 0; request < 100; ++request) {
        EXPECT_EQ(shard.share_of(request), index);
        if (request % connections % 3 != rank) continue;
        EXPECT_EQ(shard.position(index++), request);
      }
      taken += index;
    }
    EXPECT_EQ(taken, 100);
  }
}

TEST(RequestNumbers, AreHandedOutOnceAndExactly) {
  RequestNumbers numbers(2);
  RequestNumbers::Batch batches[] = {RequestNumbers::Batch(numbers), RequestNumbers::Batch(numbers)};
  std::set<std::uint64_t> seen{*batches[0].take()};
  numbers.allow(10'001);
  batches[0].forget();
  for (int turn = 0; !batches[0].exhausted() || !batches[1].exhausted(); ++turn) {
    if (const auto number = batches[turn % 3 % 2].take()) {
      ASSERT_TRUE(seen.insert(*number).second);
    }
  }
  EXPECT_EQ(seen.size(), 1 + 10'001U);
}

std::string shard_from(const std::map<std::string, const char*>& variables) {
  try {
    const Shard shard = parse_shard(
        "auto", [&](const char* name) { return variables.contains(name) ? variables.at(name) : nullptr; });
    return std::to_string(shard.rank) + "/" + std::to_string(shard.count);
  } catch (const UsageError& error) {
    return error.what();
  }
}

TEST(Shard, ComesFromTheLauncher) {
  EXPECT_EQ(shard_from({{"OMPI_COMM_WORLD_RANK", "1"},
                        {"OMPI_COMM_WORLD_SIZE", "4"},
                        {"SLURM_PROCID", "0"},
                        {"SLURM_NTASKS", "2"}}),
            "1/4");
  EXPECT_EQ(shard_from({{"PMI_RANK", "2"}, {"PMI_SIZE", "3"}}), "2/3");
  EXPECT_EQ(shard_from({{"SLURM_PROCID", "1"}, {"SLURM_STEP_NUM_TASKS", "2"}, {"SLURM_NTASKS", "8"}}), "1/2");
  EXPECT_EQ(shard_from({{"SLURM_PROCID", "1"}, {"SLURM_NTASKS", "8"}}), "1/8");
  EXPECT_EQ(shard_from({{"JOB_COMPLETION_INDEX", "3"}, {"JOB_COMPLETIONS", "5"}}), "3/5");
  EXPECT_THAT(shard_from({{"JOB_COMPLETION_INDEX", "3"}}), testing::HasSubstr("JOB_COMPLETIONS is not"));
  EXPECT_THAT(shard_from({}), testing::HasSubstr("mpirun"));
}

std::optional<double> search(double first, const std::function<bool(double, bool)>& passes) {
  RateSearch search(first);
  for (int steps = 0; search.next(); ++steps) {
    if (steps > 100) return -1;
    search.record(passes(*search.next(), search.is_confirming()));
  }
  return search.answer();
}

TEST(RateSearch, EndsWithinFivePercentBelowTheLimit) {
  for (const double limit : {1.5, 77.0, 1000.0, 123'456.0}) {
    for (const double first : {1.0, 1000.0, 1e7}) {
      const double found = search(first, [&](double rate, bool) { return rate <= limit; }).value_or(0);
      EXPECT_LE(found, limit);
      EXPECT_GE(found, limit / 1.065);
    }
  }
}

TEST(RateSearch, BelievesOnlyWhatIsConfirmed) {
  EXPECT_LE(search(100, [](double rate, bool confirming) { return rate <= (confirming ? 800 : 1000); })
                .value_or(1e9),
            800);
  EXPECT_EQ(search(100, [](double, bool) { return false; }), std::nullopt);
  EXPECT_LE(search(100, [](double rate, bool confirming) { return rate < 500 && !confirming; }), 200)
      << "only a rate with a second pass above it";
  EXPECT_EQ(search(100, [](double, bool) { return true; }), 1e8);
}

}  // namespace
}  // namespace hello::load
