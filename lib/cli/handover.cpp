#include "cli/handover.hpp"

#include <cstdlib>
#include <optional>

#include "base/files.hpp"

namespace hello {
namespace {

constexpr const char* kLogVariable = "HELLO_STUDY_FILES_READ";

std::string argument_variable(std::size_t index) {
  return "HELLO_STUDY_ARGUMENT_" + std::to_string(index);
}

/// Removes it too, so that a process that a script starts does not inherit it.
std::optional<std::string> take_variable(const std::string& name) {
  const char* found = std::getenv(name.c_str());
  if (found == nullptr) return std::nullopt;
  std::string value = found;
  ::unsetenv(name.c_str());
  return value;
}

}  // namespace

std::map<std::string, std::string> hand_over(const std::vector<std::string>& arguments,
                                             const std::string& files_read_log) {
  std::map<std::string, std::string> variables;
  for (std::size_t i = 0; i < arguments.size(); ++i) variables[argument_variable(i)] = arguments[i];
  if (!files_read_log.empty()) variables[kLogVariable] = files_read_log;
  return variables;
}

std::vector<std::string> program_arguments(int argc, char** argv) {
  if (const auto log = take_variable(kLogVariable)) log_files_read(*log);
  std::vector<std::string> arguments(argv + 1, argv + argc);
  for (std::size_t i = 0; const auto argument = take_variable(argument_variable(i)); ++i)
    arguments.push_back(*argument);
  return arguments;
}

}  // namespace hello
