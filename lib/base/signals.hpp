#pragma once

#include <initializer_list>

#include "base/descriptor.hpp"

namespace hello {

/// Turns signals into something to wait for. Make it before any thread, since they inherit the blocking.
class Signals {
 public:
  explicit Signals(std::initializer_list<int> numbers);

  /// Blocks until a signal comes, and returns its number.
  int wait() const;

  /// Readable while a signal is waiting.
  int descriptor() const { return fd_.get(); }

 private:
  Descriptor fd_;
};

}  // namespace hello
