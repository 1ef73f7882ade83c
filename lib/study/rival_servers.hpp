#pragma once

#include <array>
#include <optional>

#include "cli/command_line.hpp"
#include "study/one_run.hpp"

namespace hello::study {

/// The old and the new server of a live comparison, which it starts itself.
class RivalServers {
 public:
  /// `commands` are the values of `--server`, and `load` the flags of the run. Throws a UsageError.
  RivalServers(const std::vector<std::string>& commands, CommandLine load);
  RivalServers(const RivalServers&) = delete;
  RivalServers& operator=(const RivalServers&) = delete;
  ~RivalServers();

  /// Ends both, if they run, and starts them afresh. Returns false after a signal to stop. Throws a
  /// StartError.
  bool restart();

  /// The flags of the run, for one of them.
  CommandLine aim(std::size_t side) const;
  std::array<pid_t, 2> pids() const;

 private:
  CommandLine load_;
  std::array<PlannedRun, 2> runs_;
  Interruption interruption_;
  RunContext context_{.interruption = interruption_};
  std::array<std::optional<ServerUnderTest>, 2> servers_;
  std::size_t first_to_start_ = 0;
};

}  // namespace hello::study
