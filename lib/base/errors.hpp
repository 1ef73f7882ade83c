#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace hello {

/// A bad flag, value or input file. Programs print the message and exit 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The settings were fine, but the machine or the peer is in the way. `performance` exits 3, `hello` exits 1.
class StartError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline std::string errno_text(int error) {
  return std::generic_category().message(error);
}

}  // namespace hello
