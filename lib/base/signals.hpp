#pragma once

#include <csignal>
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

/// Blocks every signal in the calling thread while it exists, and for good in threads started meanwhile. A
/// closed pipe or a file size limit then fails a write, where it would have ended the process.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  sigset_t previous_{};
};

}  // namespace hello
