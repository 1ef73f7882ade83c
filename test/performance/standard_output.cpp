#include "standard_output.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>

#include "base/errors.hpp"
#include "base/files.hpp"

namespace hello::performance {

StandardOutputDiversion::StandardOutputDiversion(int descriptor)
    : original_(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)) {
  std::fflush(stdout);
  ::dup2(descriptor, STDOUT_FILENO);
}

StandardOutputDiversion::~StandardOutputDiversion() {
  std::fflush(stdout);
  ::dup2(original_.get(), STDOUT_FILENO);
}

std::string capture_standard_output(const std::function<void()>& action) {
  const Descriptor memory(::memfd_create("output", MFD_CLOEXEC));
  if (!memory) throw StartError("cannot keep the script's output: " + errno_text(errno));
  {
    const StandardOutputDiversion diversion(memory.get());
    action();
  }
  return read_file("/proc/self/fd/" + std::to_string(memory.get()), SIZE_MAX);
}

}  // namespace hello::performance
