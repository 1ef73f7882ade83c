#pragma once

#include <gtest/gtest.h>
#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"

namespace hello::e2e {

using namespace std::literals;
using Arguments = std::vector<std::string>;

Arguments operator+(Arguments front, const Arguments& back);

/// A folder that is removed with the object.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  std::string path(const std::string& name = "") const { return path_ + "/" + name; }
  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string path_;
};

struct Outcome {
  int status = 0;  ///< 128 plus the number, if a signal ended it.
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A child in a process group of its own, which is killed with the object, or with the test if that dies
/// first.
class Process {
 public:
  explicit Process(const Arguments& command, std::string_view input = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  void signal(int number);
  /// Throws if it is still running after `limit`.
  Outcome wait(Duration limit = 120s);

  // So far.
  std::string out() const;
  std::string err() const;

 private:
  TempFolder files_;
  pid_t pid_;
  std::optional<int> status_;
};

Outcome run(const Arguments& command, std::string_view input = "");

/// Polls until `condition` holds. False if it still does not after `limit`.
bool eventually(const std::function<bool()>& condition, Duration limit = 30s);

/// Seconds that `action` took.
double time_of(const std::function<void()>& action);

/// Looks in PATH and the sbin folders. Empty if it is not installed.
std::string find_program(const std::string& name);

/// In the build under test: this program's own, or the one that HELLO_BUILD names, such as a sanitized one.
std::string build_path(const std::string& relative);
/// One of that build's CMake settings.
std::string build_setting(const std::string& name);

std::string hello_program();
std::string performance_program();
std::string source_path(const std::string& relative);

}  // namespace hello::e2e

/// Skips the test where a peer is not installed. CI installs them all, and fails on a skip.
#define REQUIRE_PROGRAM(name) \
  if (::hello::e2e::find_program(name).empty()) GTEST_SKIP() << (name) << " is not installed"
