#include "cli/standard_input.hpp"

#include <unistd.h>

#include "base/errors.hpp"
#include "base/files.hpp"

namespace hello {

const std::string& standard_input(std::size_t limit) {
  static std::string content;
  if (!content.empty()) return content;
  if (::isatty(STDIN_FILENO) == 1)
    throw UsageError("standard input is a terminal; pipe the bytes in, or name a file");
  content = read_file("/dev/stdin", limit);
  // More likely a failed command in front of the pipe, or a launcher that feeds only its first process, than
  // meant.
  if (content.empty()) throw UsageError("standard input is empty; pipe the bytes in, or name a file");
  return content;
}

}  // namespace hello
