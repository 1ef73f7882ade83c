#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <string>

// HELLO_SEEDS=FIRST-LAST chooses other seeds than the usual, and HELLO_SEEDS=N a single one.

namespace hello::simulation {

/// The seeds of a family are shared among this many tests, which can run side by side.
inline constexpr std::uint64_t kSeedParts = 4;

inline void for_chosen_seeds(std::uint64_t part, void (*check_seed)(std::uint64_t)) {
  const char* chosen = std::getenv("HELLO_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  const std::string text = chosen != nullptr ? chosen : "1-2000";
  const std::uint64_t first = std::stoull(text);
  const std::uint64_t last = std::stoull(text.substr(text.find('-') + 1));
  ASSERT_LE(first, last);
  for (std::uint64_t seed = first + part; seed <= last; seed += kSeedParts) check_seed(seed);
}

/// `find` returns what is untrue in the run of what the seed has `drawn`.
template <typename Drawn, typename Find>
void expect_no_findings(std::uint64_t seed, const Drawn& drawn, Find find) {
  std::string findings;
  try {
    findings = find();
  } catch (const std::exception& error) {
    findings = error.what();
  }
  if (!findings.empty())
    ADD_FAILURE() << "HELLO_SEEDS=" << seed << "\n" << describe(drawn) << "\n" << findings;
}

}  // namespace hello::simulation
