#pragma once

#include <string>
#include <vector>

#include "results/result.hpp"

namespace hello::stats {

struct SettingDifference {
  std::string name;
  std::string first;  ///< `not set` if it is absent.
  std::string second;
};

/// The settings in which two runs differ.
std::vector<SettingDifference> differing_settings(const Config& first, const Config& second);

}  // namespace hello::stats
