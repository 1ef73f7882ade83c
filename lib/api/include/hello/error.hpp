#pragma once

#include <stdexcept>

#define HELLO_API __attribute__((visibility("default")))

namespace hello {

/// What the library throws. The message names the cause.
class HELLO_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace hello
