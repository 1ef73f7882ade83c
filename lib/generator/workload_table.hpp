#pragma once

#include <vector>

#include "workloads/common/kind.hpp"

namespace hello::load {

using WorkloadTable = std::vector<WorkloadKind>;

/// All that are built in.
WorkloadTable workload_table();

/// `--workload` with the flags that several take, and then each workload's own.
std::vector<FlagGroup> workload_flags(const WorkloadTable& table);

/// The one that the arguments ask for. Throws a UsageError if they have a flag that only others take.
const WorkloadKind& choose_workload(const WorkloadTable& table, const Planning& planning);

}  // namespace hello::load
