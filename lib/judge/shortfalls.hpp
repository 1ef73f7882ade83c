#pragma once

#include <string>
#include <vector>

#include "results/result.hpp"

namespace hello::stats {

/// Load that was asked for and not applied. It takes few requests to lose a user or a connection for a whole
/// run, so the share of failed requests does not show it.
struct Shortfall {
  enum class Of { kUsers, kRounds, kChecks, kConnections };

  Of of;
  double share = 0;
  std::string text;  ///< `18 of 20 connections waited in vain`.
};

/// Those that the run had.
std::vector<Shortfall> shortfalls(const Result& result);

}  // namespace hello::stats
