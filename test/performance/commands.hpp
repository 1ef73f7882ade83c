#pragma once

#include "cli/command_line.hpp"

namespace hello::performance {

struct Command {
  CommandSpec spec;
  /// Returns the exit status. A UsageError makes it 2, and any other exception 3.
  int (*run)(const CommandLine& command_line);
};

Command run_command();
Command try_command();
Command study_command();
Command import_command();
Command report_command();
Command merge_command();
Command compare_command();

}  // namespace hello::performance
