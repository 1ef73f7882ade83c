#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.hpp"

namespace hello::study {

/// Descriptors of the namespaces that a child enters. -1 keeps ours.
struct Namespaces {
  int user = -1;
  int network = -1;
};

struct Command {
  std::vector<std::string> arguments;  ///< The first is the program's path. Every user can read them.
  std::map<std::string, std::string> environment;  ///< Added to ours.
  Namespaces namespaces;
  bool administers_network = false;  ///< Keeps that capability in a user namespace.
  int inherited = -1;                ///< A descriptor that stays open.
  /// For servers, which may fork or detach: all that it starts ends with it, and with this process however
  /// that ends. Its standard output is dropped.
  bool contained = false;
};

/// A process that never outlives this object or this process. Only for programs with a single thread.
class Child {
 public:
  explicit Child(const Command& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Its exit status, or 128 plus the signal, once it has ended. Does not wait.
  std::optional<int> status();
  int wait();

  /// The command's own process. For one that detached, the process that it left behind.
  pid_t command_pid() const;

  /// The last lines that it wrote, as one line.
  std::string last_words() const;

 private:
  pid_t pid_ = -1;
  int keepers_ = 0;  ///< How many of our own processes stand between this one and the command.
  Descriptor output_;
  Descriptor lifeline_;
  std::optional<int> status_;
};

/// Returns its exit status, or 128 plus the signal.
int wait_for_exit(pid_t child);

}  // namespace hello::study
