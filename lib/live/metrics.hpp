#pragma once

#include <string>

#include "live/board.hpp"

namespace hello::live {

/// A run's figures in Prometheus's text format. A figure that has no data has no sample.
std::string metrics_text(const Snapshot& snapshot);

}  // namespace hello::live
