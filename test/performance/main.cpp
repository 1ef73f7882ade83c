#include <map>

#include "base/process.hpp"
#include "base/signals.hpp"
#include "base/standard_streams.hpp"
#include "cli/handover.hpp"
#include "cli/program.hpp"
#include "commands.hpp"

int main(int argc, char** argv) {
  using namespace hello::performance;
  hello::queue_all_output();
  hello::claim_process();
  const std::map<std::string, Command (*)()> subcommands = {
      {"try", try_command},     {"study", study_command},     {"report", report_command},
      {"merge", merge_command}, {"compare", compare_command}, {"import", import_command},
  };

  std::vector<std::string> arguments = hello::program_arguments(argc, argv);
  const auto named = arguments.empty() ? subcommands.end() : subcommands.find(arguments.front());
  if (named != subcommands.end()) arguments.erase(arguments.begin());
  const Command command = named == subcommands.end() ? run_command() : named->second();
  const int status = hello::run_program(command.spec, arguments, 3, command.run);
  // Every file has been written. A pager or a stopped terminal may take its time over the rest.
  while (!hello::flush_streams()) {
    if (const int signal = hello::stop_signal()) return 128 + signal;
  }
  return status;
}
