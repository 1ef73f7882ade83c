#pragma once

#include <gmock/gmock.h>

#include "support/load_run.hpp"
#include "support/recording_server.hpp"

// For the tests of what people bring from other tools: command lines, lists of targets and recordings.

namespace hello::e2e {

inline Outcome run_performance(const Arguments& arguments, std::string_view input = "") {
  return run(Arguments{performance_program()} + arguments, input);
}

inline void expect_import_refusal(const Arguments& arguments, const std::string& message,
                                  std::string_view input = "") {
  const Outcome outcome = run_performance(arguments, input);
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err,
              testing::AllOf(testing::HasSubstr(message), testing::Not(testing::HasSubstr("hunter2"))));
  EXPECT_EQ(outcome.out, "");
}

class Importing : public testing::Test {
 protected:
  std::string targets(const std::string& text) { return "--targets=" + files_.write("targets.txt", text); }

  TempFolder files_;
  RecordingServer server_;
};

}  // namespace hello::e2e
