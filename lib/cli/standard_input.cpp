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
  // Empty input is rarely meant. The command before the pipe may have failed, or a launcher may feed only its
  // first process.
  if (content.empty()) throw UsageError("standard input is empty; pipe the bytes in, or name a file");
  return content;
}

}  // namespace hello
