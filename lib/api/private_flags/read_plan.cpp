#include "read_plan.hpp"

#include <fmt/format.h>
#include <gflags/gflags.h>

#include <mutex>

#include "foreign_flags.hpp"
#include "report/outputs.hpp"
#include "run_flags.hpp"

namespace hello::private_flags {
namespace {

/// The flags of output_flags.cpp, which the library leaves out. The command line keeps their values.
struct OutputFlags {
  OutputFlags() {
    const FlagRegisterer threshold("threshold", &ignored);
    for (const std::string_view name : report::output_formats()) {
      const FlagRegisterer output(name.data(), &ignored);
    }
  }

  std::string ignored;
};

}  // namespace

load::Plan read_plan(const std::vector<std::string>& arguments) {
  // The flags are global variables.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static OutputFlags output_flags;
  restore_defaults();

  const CommandLine command_line({.groups = {{.flags = flag_names()}},
                                  .short_flags = performance::run_short_flags(),
                                  .foreign_flags = performance::foreign_flags()},
                                 arguments);
  if (command_line.wants_help() || command_line.wants_version())
    throw UsageError("--help and --version are for the program, not for run_load");
  for (const std::string_view name : report::output_formats()) {
    if (command_line.given(name))
      throw UsageError(
          fmt::format("--{}: run_load writes no file; its result holds the report and the JSON", name));
  }
  return performance::read_plan(command_line);
}

}  // namespace hello::private_flags
