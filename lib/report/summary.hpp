#pragma once

#include <string>
#include <vector>

#include "judge/verdict.hpp"
#include "results/result.hpp"

// What a report says about one run, in the same words on the terminal and on the page. The text is not yet
// escaped for either.

namespace hello::report {

struct Fact {
  std::string label;
  std::string text;
};

/// `PASSED: ...` or `FAILED: ...`.
std::string verdict_line(const stats::Verdict& verdict);

/// When the run began, what it sent and for how long, in one line.
std::string run_outline(const stats::Result& result);

/// Target, requests, sizes, connections, rates, times and resources.
std::vector<Fact> run_facts(const stats::Result& result);

}  // namespace hello::report
