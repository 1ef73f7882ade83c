#include "study/programs.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <filesystem>
#include <fstream>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "cli/handover.hpp"
#include "study/child.hpp"

namespace hello::study {
namespace {

/// What follows `separator` on the first line of a file that starts with `label`.
std::string labelled_value(const char* path, std::string_view label, char separator) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(label)) continue;
    std::erase(line, '"');
    return std::string(trim(std::string_view(line).substr(line.find(separator) + 1)));
  }
  return {};
}

}  // namespace

std::string own_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::string find_hello() {
  const std::filesystem::path folder = std::filesystem::path(own_program()).parent_path();
  const std::string installed = folder / "hello";
  const std::string built = folder.parent_path() / "hello" / "hello";
  for (const std::string& path : {installed, built}) {
    Child probe({{path, "--version"}});
    if (probe.wait() == 0 && probe.last_words() == fmt::format("hello {}", version())) return path;
  }
  throw StartError(
      fmt::format("hello {} is neither at {} nor at {}; build or install it, or give a URL or --server",
                  version(), installed, built));
}

void check_hello_flags(const std::string& hello, const Flags& flags) {
  Child probe({{hello, "--version"}, hand_over(as_arguments(flags), "")});
  if (probe.wait() != 0) throw UsageError("--vary: " + probe.last_words());
}

std::string describe_machine() {
  utsname system{};
  ::uname(&system);
  const std::string processor = labelled_value("/proc/cpuinfo", "model name", ':');
  const auto memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return fmt::format("{}, {} usable cores, {} of memory, {} (Linux {})",
                     processor.empty() ? system.machine : processor, usable_cores(), format_size(memory),
                     labelled_value("/etc/os-release", "PRETTY_NAME", '='), system.release);
}

}  // namespace hello::study
