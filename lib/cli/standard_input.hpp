#pragma once

#include <cstddef>
#include <string>

namespace hello {

/// All of standard input. It is read at the first call and kept, since a pipe can be read only once. Throws a
/// UsageError if it is a terminal, empty, or longer than `limit` bytes. Not for several threads at once.
const std::string& standard_input(std::size_t limit);

}  // namespace hello
