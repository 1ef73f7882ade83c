#pragma once

#include <csignal>
#include <memory>
#include <vector>

namespace hello {

/// Turns signals into something to wait for. They stay blocked in the thread that makes it, and in those that
/// it starts later, so they interrupt no system call there.
class Signals {
 public:
  /// Throws a StartError.
  explicit Signals(const std::vector<int>& numbers);
  ~Signals();

  /// Blocks until a signal comes, and returns its number, or 0 after `cancel`. For one thread at a time.
  int wait() const;

  /// Ends this and every later `wait`. Any thread may call it.
  void cancel() const;

  /// Lets a signal do what it did before this existed. After a suspension, it returns.
  void pass_on(int number) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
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

/// From now until the process ends, SIGINT, SIGTERM and SIGHUP only ask it to stop, so that it can save its
/// work. One that comes three seconds or more after the first ends it at once. Returns a descriptor that
/// becomes readable with the first, and stays so.
int catch_stop_signals();

/// The first such signal, or 0. Any thread may ask.
int stop_signal();

}  // namespace hello
