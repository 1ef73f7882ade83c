#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace hello {

struct ProcessUsage {
  double cpu_seconds = 0;  ///< User and system time, over all threads.
  std::uint64_t resident_bytes = 0;
  std::uint64_t peak_resident_bytes = 0;
};

/// Marks the process as one of our programs. Otherwise our code is a guest in it, and must never end it.
void claim_process();
bool owns_process();

ProcessUsage own_usage();

/// The sum over a process and its descendants, with the CPU time of those that have ended. Empty if there is
/// no such process.
std::optional<ProcessUsage> process_tree_usage(pid_t root);

/// In the order of their ids.
std::vector<pid_t> children_of(pid_t parent);

/// CPU time of the calling thread.
double thread_cpu_seconds();

/// The cores that the affinity mask and the control group's quota leave to this process.
unsigned usable_cores();

/// Raises the soft limit on open descriptors to the hard limit, and returns it.
std::uint64_t raise_descriptor_limit();
std::uint64_t descriptor_limit();

}  // namespace hello
