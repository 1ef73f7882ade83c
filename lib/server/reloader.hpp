#pragma once

#include <functional>
#include <string>
#include <vector>

namespace hello::server {

/// The files that SIGHUP has the server read again.
class Reloader {
 public:
  /// `name` is a plural for the log, such as `passwords`. `reload` is called on the thread that takes the
  /// signal, while the loops run. If the new files are bad it must throw and leave the old state in use.
  void add(std::string name, std::function<void()> reload);

  /// For a `begin` that only starts the work, which logs its own failures.
  void add_in_background(std::string name, std::function<void()> begin);

  /// Reloads each in turn and logs why any failed. Returns a sentence that says what was and was not
  /// reloaded, or nothing if nothing was added.
  std::string reload_all() const;

 private:
  struct Entry {
    std::string name;
    std::function<void()> reload;
    bool is_in_background = false;
  };

  std::vector<Entry> entries_;
};

}  // namespace hello::server
