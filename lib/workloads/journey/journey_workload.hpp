#pragma once

#include <memory>
#include <string>

#include "workloads/common/kind.hpp"

namespace hello::load::journey {

/// Runs the journey's top level, but touches no network. Throws a UsageError.
std::unique_ptr<Workload> make_journey_workload(Planning& planning, const std::string& file);

}  // namespace hello::load::journey
