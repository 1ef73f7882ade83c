#pragma once

#include <gmock/gmock.h>

#include "support/load_run.hpp"

// For the tests of how the generator reaches a server, and of what it sends.

namespace hello::e2e {

inline const std::string kPassword = "tr0ub4dor";

inline void expect_valid(const LoadRun& outcome, int count) {
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome["/requests/valid"], count);
}

/// The message must have `words`, and never the password.
inline void expect_refusal(const Outcome& outcome, int status, const std::string& words) {
  EXPECT_EQ(outcome.status, status) << outcome;
  EXPECT_THAT(outcome.err,
              testing::AllOf(testing::HasSubstr(words), testing::Not(testing::HasSubstr(kPassword))));
}

}  // namespace hello::e2e
